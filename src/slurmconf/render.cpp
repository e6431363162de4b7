#include "slurmconf/render.hpp"

#include "os/text_file.hpp"
#include "site/device_blocks.hpp"
#include "site/mortise_conf.hpp"
#include "site/site_file.hpp"
#include "slurmconf/compare.hpp"
#include "slurmconf/import.hpp"
#include "slurmconf/plugin_names.hpp"
#include "slurmconf/plugstack.hpp"
#include "slurmconf/render_devices.hpp"
#include "slurmconf/render_notes.hpp"
#include "slurmconf/setting_check.hpp"
#include "slurmconf/sharing.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurmconf {
namespace {

namespace fs = std::filesystem;

Wanted whole_values(const ConfLine& line, const Changes& changes) {
    const ConfLine after = changed(line, changes);
    Wanted wanted;
    for (const Change& change : changes)
        if (std::ranges::count(wanted, change.key, &Wanted::value_type::first) == 0)
            wanted.emplace_back(change.key, value_in(after, lower_case(change.key)));
    return wanted;
}

/// The lines of a mortise.conf that Slurm itself reads.
std::vector<std::string_view> settings_in(std::string_view mortise_conf) {
    auto lines = split(mortise_conf, "\n");
    std::erase_if(lines, [](std::string_view line) { return line.starts_with('#'); });
    return lines;
}

/// The part of a node line that is about some of its nodes.
ConfLine narrowed(ConfLine line, const std::vector<std::size_t>& positions) {
    for (Setting& setting : line) {
        const bool is_port = setting.key == "port";
        if (!is_port && !is_among("nodename nodeaddr nodehostname bcastaddr", setting.key))
            continue;
        const bool is_bare_range = is_port && setting.value.find('[') == std::string::npos &&
                                   setting.value.find_first_of("-,") != std::string::npos;
        const auto all =
            hosts_in(setting, is_bare_range ? fmt::format("[{}]", setting.value) : setting.value);
        if (all.size() <= positions.back()) // one for all the nodes
            continue;
        std::vector<std::string> own(positions.size());
        std::ranges::transform(positions, own.begin(),
                               [&](std::size_t position) { return all[position]; });
        setting.value = compress_hosts(own);
    }
    return line;
}

/// A dynamic node is in no NodeName line, but reads gres.conf like the others.
Site with_absent_nodes(Site found, const Site& site) {
    const std::vector<std::string> names = found.node_names();
    const std::set<std::string> present(names.begin(), names.end());
    for (NodeGroup group : site.groups) {
        std::erase_if(group.names, [&](const std::string& node) { return present.contains(node); });
        group.hardware.fpgas.clear(); // which render adds
        if (!group.names.empty())
            found.groups.push_back(std::move(group));
    }
    return found;
}

class Renderer {
public:
    Renderer(const Site& site, const Release& release, Places places)
        : required_(site, release), places_(std::move(places)),
          folder_(places_.slurm_conf.parent_path()), file_set_(!places_.is_plain),
          lines_(file_set_.read(places_.slurm_conf)), settings_(cluster_settings(lines_)),
          in_force_(read_conf(fs::exists(places_.deployed_conf) ? places_.deployed_conf
                                                                : places_.slurm_conf)) {
        for (const ConfLine& line : lines_)
            statements_[line.front().place] = &line;
    }

    Rendering take() {
        const Site found = import_slurm(lines_, file_set_.read(folder_ / "gres.conf")).site;
        compare(required_, found, lines_, result_.findings);
        SettingCheck(required_, result_.findings).of_files(places_.slurm_conf, lines_);
        if (!result_.findings.has_fault())
            render_devices(required_, with_absent_nodes(found, required_.site()),
                           folder_ / "gres.conf", file_set_, result_.findings);
        if (result_.findings.has_fault())
            return result_;

        for (const ConfLine& line : with_defaults(lines_, "nodename"))
            change_nodes(line);
        for (const ConfLine& line : with_defaults(lines_, "partitionname"))
            change_queue(line);
        const Changes changes = cluster_changes();
        result_.of_cluster = whole_values(settings_, changes);
        for (const Setting& setting : changed(settings_, changes))
            after_.push_back({setting});
        result_.disruption = disruption_between(in_force_, after_, required_.release());
        const Site site =
            with_gpu_indices(required_.site(), with_absent_nodes(found, required_.site()),
                             file_set_.read(folder_ / "gres.conf"));
        result_.mortise_conf = make_mortise_conf(
            change_settings(changes), format_site(deployed(site, places_.deployed_conf)));
        if (!file_set_.includes_mortise_conf())
            file_set_.append(places_.slurm_conf, fmt::format("Include {}", mortise_conf_name));
        add_spank_plugins();
        result_.revisions = file_set_.revisions();
        result_.notes = notes_on(required_, settings_);
        if (!places_.is_plain)
            result_.notes.push_back(how_to_apply());
        return result_;
    }

private:
    [[nodiscard]] const ConfLine& statement_of(const ConfLine& line) const {
        return *statements_.at(line.front().place);
    }
    void change_queue(const ConfLine& line) {
        const Changes changes = required_.of_queue(line, settings_);
        if (!changes.empty())
            result_.of_queues.emplace_back(line.front().value, whole_values(line, changes));
        file_set_.change(statement_of(line), changes);
    }

    void change_nodes(const ConfLine& line) {
        std::vector<std::pair<Changes, std::vector<std::size_t>>> parts;
        const std::vector<std::string> nodes = hosts_in(line.front(), line.front().value);
        for (std::size_t position = 0; position < nodes.size(); ++position) {
            Changes changes = required_.of_node(nodes[position], line);
            // Only neighbours share a line, to keep Slurm's order of nodes.
            if (parts.empty() || parts.back().first != changes)
                parts.emplace_back(std::move(changes), std::vector<std::size_t>{});
            parts.back().second.push_back(position);
        }
        for (const auto& [changes, positions] : parts) {
            const ConfLine part = narrowed(line, positions);
            after_.push_back(changed(part, changes));
            if (!changes.empty())
                result_.of_nodes.emplace_back(part.front().value, whole_values(part, changes));
        }
        if (parts.size() == 1) {
            file_set_.change(statement_of(line), parts.front().first);
            return;
        }
        std::vector<ConfLine> lines;
        lines.reserve(parts.size());
        for (const auto& [changes, positions] : parts)
            lines.push_back(changed(narrowed(statement_of(line), positions), changes));
        file_set_.replace(line.front().place, lines);
    }

    void want_health_check(SettingEdits& edits) {
        const fs::path helper = places_.plugin_folder / "fpga-health";
        const bool finds_conf = places_.is_default_conf || is_configless(settings_);
        if (const std::string own = value_in(settings_, "healthcheckprogram");
            !own.empty() && own != helper) {
            result_.notes.push_back(fmt::format(
                "So that sick cards drain their node, have {} run: {}{}", own, helper.string(),
                finds_conf ? "" : " " + places_.deployed_conf.string()));
            return;
        }
        if (!finds_conf)
            result_.health_script =
                fmt::format("#!/bin/sh\n{}.\nexec {} {}\n", render_signature, helper.string(),
                            plain_path(places_.deployed_conf.string()));
        edits.set("HealthCheckProgram",
                  finds_conf ? helper : places_.deployed_conf.parent_path() / health_script_name,
                  "FPGA cards");
        if (parse_count(value_in(settings_, "healthcheckinterval")).value_or(0) == 0)
            edits.set("HealthCheckInterval", "30", "FPGA cards");
    }

    Changes cluster_changes() {
        SettingEdits edits(settings_);
        if (!required_.plugins().empty())
            edits.add("PluginDir", {places_.plugin_folder}, "Mortise's plugins",
                      required_.release().plugin_folder);
        if (required_.site().has_fpgas())
            want_health_check(edits);
        const bool shares = required_.release().shares_nodes_by_default;
        if (required_.site().dry_run &&
            selector_of(cluster_settings(in_force_), shares) != selector_of(settings_, shares))
            required_.want_selection(edits, settings_); // going back now would cost the jobs
        Changes changes = edits.changes();
        std::ranges::move(required_.of_cluster(settings_), std::back_inserter(changes));
        return changes;
    }

    /// Slurm takes one value for a key, so one that the site sets is changed where it stands.
    /// Returns the others, as lines.
    std::string change_settings(const Changes& changes) {
        std::map<Place, Changes> in_place;
        std::string others;
        for (const Change& change : changes)
            if (const Setting* own = find_setting(settings_, lower_case(change.key)))
                in_place[own->place].push_back(change);
            else if (places_.is_plain)
                file_set_.append(places_.slurm_conf,
                                 fmt::format("{}={}", change.key, change.whole_value("")));
            else
                others += fmt::format("{}={} # for {}\n", change.key, change.whole_value(""),
                                      change.reason);
        for (const auto& [place, own] : in_place)
            file_set_.change(*statements_.at(place), own);
        return others;
    }

    void add_spank_plugins() {
        const fs::path plugstack = plugstack_of(places_.slurm_conf, settings_);
        const auto listed = spank_plugins_in(
            plugstack, [this](const fs::path& file) { return file_set_.texts_of(file); });
        for (const std::string& plugin : required_.spank_plugins())
            if (!listed.contains(plugin))
                file_set_.append(plugstack,
                                 "required " + (places_.plugin_folder / plugin).string());
    }

    [[nodiscard]] std::string how_to_apply() const {
        const fs::path file = folder_ / mortise_conf_name;
        const std::string mortise_conf = fs::exists(file) ? read_file(file) : "";
        if (!result_.revisions.empty() ||
            settings_in(mortise_conf) != settings_in(result_.mortise_conf))
            return result_.disruption.note();
        if (is_mortise_conf(mortise_conf) && required_.site().needs_daemon() &&
            load_site(file).daemon != required_.site().daemon)
            return "Only mortise.conf changes. Restart each mortised, as [daemon] has changed.";
        return mortise_conf == result_.mortise_conf
                   ? "The cluster's files have all of this already."
                   : "Only mortise.conf changes, and no daemon needs a restart. Configless hosts "
                     "get it with `scontrol reconfigure`.";
    }

    RequiredSettings required_;
    Places places_;
    fs::path folder_;
    FileSet file_set_;
    std::vector<ConfLine> lines_;
    ConfLine settings_;
    std::vector<ConfLine> in_force_; ///< with what an earlier render has added
    std::vector<ConfLine> after_;    ///< the nodes and the cluster's settings
    std::map<Place, const ConfLine*> statements_;
    Rendering result_;
};

void require_file(const fs::path& slurm_conf) {
    if (!fs::is_regular_file(slurm_conf))
        throw Error("{}: no such file: name the cluster's slurm.conf with --conf",
                    slurm_conf.string());
}

} // namespace

Site deployed(Site site, const fs::path& slurm_conf) {
    if (site.has_fpgas() && site.fpga.store.empty())
        site.fpga.store = slurm_conf.parent_path() / "images";
    return site;
}

OwnCluster read_own_cluster(const fs::path& slurm_conf, const Release& release) {
    require_file(slurm_conf);
    FileSet file_set;
    OwnCluster own{file_set.read(slurm_conf)};
    own.imported = import_slurm(own.lines, file_set.read(slurm_conf.parent_path() / "gres.conf"),
                                release.shares_nodes_by_default);
    // A site file's limits on names are narrower than Slurm's.
    own.imported.site = parse_site(format_site(own.imported.site), "the imported site");
    return own;
}

Rendering render(const Site& site, const Release& release, const Places& places) {
    require_file(places.slurm_conf);
    return Renderer(site, release, places).take();
}

Rendering render_removal(const Release& release, const fs::path& slurm_conf) {
    require_file(slurm_conf);
    FileSet file_set;
    const std::vector<ConfLine> lines = file_set.read(slurm_conf);
    const ConfLine settings = cluster_settings(lines);
    file_set.read(slurm_conf.parent_path() / "gres.conf");
    const auto listed =
        spank_plugins_in(plugstack_of(slurm_conf, settings),
                         [&](const fs::path& file) { return file_set.texts_of(file); });

    Rendering rendering{.revisions = file_set.revisions()};
    if (file_set.includes_mortise_conf() || mentions(settings, "jobsubmitplugins", "mortise") ||
        listed.contains(spank_mortise_plugin) || listed.contains(spank_fpga_plugin))
        rendering.notes.emplace_back("Some lines name Mortise without the comment that render gave "
                                     "them: take those out by hand.");
    rendering.notes.push_back(
        rendering.revisions.empty()
            ? "There is nothing of render's in the cluster's files."
            : disruption_between(read_conf(slurm_conf), lines, release).note());
    return rendering;
}

} // namespace mortise::slurmconf
