#include "slurmconf/required_settings.hpp"

#include "fpga/placement/node_feature.hpp"
#include "site/gpu_parts.hpp"
#include "slurmconf/gres_conf.hpp"
#include "slurmconf/node_line.hpp"
#include "slurmconf/plugin_names.hpp"
#include "slurmconf/sharing.hpp"
#include "slurmconf/slurm_devices.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurmconf {
namespace {

/// slurmdbd records only the devices and types that it is told to.
std::vector<std::string> accounted_devices(const Site& site) {
    std::set<std::string> names;
    if (site.has_shards())
        names.insert(fmt::format("gres/{}", shard_gres));
    for (const NodeGroup& group : site.groups)
        for_each_device(group.hardware, [&](const Device& device) {
            names.insert(fmt::format("gres/{}", device.kind->name));
            if (device.type != device.kind->name) // which stands for no type
                names.insert(fmt::format("gres/{}:{}", device.kind->name, device.type));
        });
    return {names.begin(), names.end()};
}

/// "cr_core_memory" of "CR_LLN,CR_Core_Memory": what a job is given. Empty if it does not say.
std::string unit_in(const ConfLine& line) {
    const std::string parameters = lower_case(value_in(line, "selecttypeparameters"));
    for (const std::string_view word : split(parameters, ", "))
        for (const std::string unit : {"cr_cpu", "cr_core", "cr_socket", "cr"})
            if (word == unit || word == unit + "_memory")
                return std::string(word);
    return "";
}

/// The parameters, with whole cores as their unit.
std::string with_cores(const ConfLine& settings) {
    const std::string unit = unit_in(settings);
    const std::string parameters = value_in(settings, "selecttypeparameters");
    std::vector<std::string_view> words = split(parameters, ", ");
    std::erase_if(words, [&](std::string_view word) { return lower_case(word) == unit; });
    words.insert(words.begin(), unit.ends_with("memory") ? "CR_Core_Memory" : "CR_Core");
    return joined(words, ",");
}

} // namespace

bool has_finer_sockets(const ConfLine& settings) {
    return mentions(settings, "slurmdparameters", "_as_socket");
}

RequiredSettings::RequiredSettings(const Site& site, const Release& release)
    : index_(site), release_(release), keep_counters_(index_, release.quirks) {}

void RequiredSettings::want_selection(SettingEdits& edits, const ConfLine& settings) const {
    const char* reason = "blocks and kept cores";
    if (find_setting(settings, "selecttype") != nullptr || !release_.shares_nodes_by_default)
        edits.set("SelectType", "select/cons_tres", reason);
    const std::string unit = unit_in(settings);
    if (find_setting(settings, "selecttypeparameters") != nullptr && !unit.starts_with("cr_core") &&
        !unit.starts_with("cr_socket"))
        edits.set("SelectTypeParameters", with_cores(settings), reason);
}

bool RequiredSettings::overrides_sockets(const ConfLine& settings) const {
    return release_.number < 2511 && !site().dry_run && !has_finer_sockets(settings) &&
           std::ranges::any_of(index_.shapes(),
                               [](const Shape& shape) { return shape.hardware.parts > 1; });
}

Changes RequiredSettings::of_cluster(const ConfLine& settings) const {
    SettingEdits edits(settings);
    // It goes last, to see what other plugins have made of a job.
    if (!plugins().empty() && !mentions(settings, "jobsubmitplugins", "job_submit/mortise"))
        edits.add("JobSubmitPlugins", {"mortise"}, "every policy");
    if (places_jobs()) {
        edits.add("CliFilterPlugins", {"mortise"}, "steps in blocks and beside kept cores");
        if (!site().dry_run)
            want_selection(edits, settings);
    }
    if (overrides_sockets(settings))
        edits.add("SlurmdParameters", {"config_overrides"}, "a block for each device");
    std::vector<std::string> types;
    if (site().has_fpgas())
        types.emplace_back("fpga");
    for (const Gres& counter : keep_counters_.held_by(index_.shapes().front()))
        types.push_back(counter.name);
    edits.add("GresTypes", types, site().has_keep() ? "kept cores" : "FPGA cards");
    if (site().needs_daemon() && !site().dry_run) // no other priority plugin reads the site factor
        edits.set("PriorityType", "priority/multifactor", "mortised's priorities");
    if (site().has_budgets()) {
        edits.add("AccountingStorageTRES", accounted_devices(site()), "budgets");
        if (!mentions(settings, "prepplugins", "prep/mortise"))
            edits.add("PrEpPlugins", {"mortise"}, "the check of budgets at launch", "script");
    }
    return edits.changes();
}

void RequiredSettings::want_processors(SettingEdits& edits, const Shape& shape,
                                       const ConfLine& line) const {
    const Hardware& hardware = shape.hardware;
    if (hardware.parts > 1) {
        const char* reason = "a block for each device";
        const Setting* boards = find_setting(line, "boards");
        if (find_setting(line, "socketsperboard") != nullptr)
            edits.set("SocketsPerBoard",
                      std::to_string(hardware.sockets /
                                     (boards != nullptr ? boards->count(hardware.sockets) : 1)),
                      reason);
        else
            edits.set("Sockets", std::to_string(hardware.sockets), reason);
        edits.set("CoresPerSocket", std::to_string(hardware.cores_per_socket), reason);
    }
    if (hardware.os_cores.empty() || os_cores_in(line, hardware) == hardware.os_cores)
        return;
    if (find_setting(line, "corespeccount") != nullptr)
        edits.set("CoreSpecCount", "0", "os_cores");
    edits.set("CpuSpecList", cpu_spec_list(hardware), "os_cores");
}

void RequiredSettings::want_gres(SettingEdits& edits, const Shape& shape,
                                 const ConfLine& line) const {
    const std::vector<Declared> declared = declared_in(line, shape.hardware.sockets);
    std::vector<std::string> lacking;
    if (std::ranges::count(declared, "fpga", &Declared::name) == 0)
        lacking = gres_entries(shape.hardware, "fpga");
    const std::vector<Gres> counters = keep_counters_.held_by(shape);
    std::vector<std::string> kept;
    for (const Declared& entry : declared)
        if (const Gres gres{entry.name, "", entry.count};
            !is_counter(gres) || std::ranges::count(counters, gres) > 0)
            kept.push_back(entry.text);
    for (const Gres& gres : counters)
        if (std::ranges::none_of(declared, [&](const Declared& entry) {
                return entry.name == gres.name && entry.count == gres.count;
            }))
            lacking.push_back(format_gres({gres}, ""));

    const char* reason = counters.empty() ? "FPGA cards" : "kept cores";
    if (kept.size() == declared.size() || lacking.empty()) {
        edits.add("Gres", lacking, reason);
        return;
    }
    // They take the place of counters that are out of date.
    kept.insert(kept.end(), lacking.begin(), lacking.end());
    edits.set("Gres", joined(kept, ","), reason);
}

Changes RequiredSettings::of_node(const std::string& node, const ConfLine& line) const {
    const Shape* shape = index_.shape_of(node);
    if (shape == nullptr)
        return {};
    SettingEdits edits(line);
    if (shape->keep && keep_counters_.slurm_keeps_cores() && !site().dry_run)
        edits.set("RestrictedCoresPerGPU", std::to_string(shape->keep->cores), "kept cores");
    if (!site().dry_run)
        want_processors(edits, *shape, line);
    want_gres(edits, *shape, line);
    std::vector<std::string> features = shape->properties;
    if (!shape->hardware.fpgas.empty())
        features.push_back(feature_of_node(node));
    edits.add(edits.either("Features", "Feature"), features,
              shape->hardware.fpgas.empty() ? "the site's properties" : "FPGA cards");
    return edits.changes();
}

Changes RequiredSettings::of_queue(const ConfLine& line, const ConfLine& settings) const {
    const Queue* queue = site().find_queue(line.front().value);
    if (queue == nullptr)
        return {};
    SettingEdits edits(line);
    const std::string sharing = edits.either("OverSubscribe", "Shared");
    const bool has_unit = find_setting(line, "exclusive") != nullptr;
    const bool stays_linear =
        !places_jobs() &&
        selector_of(settings, release_.shares_nodes_by_default) == Selector::linear;
    if (queue->share == Share::nodes && !gives_whole_nodes(line) && !stays_linear)
        edits.set(has_unit ? "Exclusive" : sharing, has_unit ? "NODE" : "EXCLUSIVE", "whole nodes");
    if (site().dry_run || (queue->share != Share::blocks && !queue->keep))
        return edits.changes();
    const char* reason = queue->keep ? "kept cores" : "blocks";
    if (find_setting(line, lower_case(sharing)) != nullptr)
        edits.set(sharing, "NO", reason);
    if (has_unit && gives_whole_nodes(line))
        edits.set("Exclusive", "NO", reason);
    const bool has_os_cores =
        std::ranges::any_of(site().groups_of(*queue), [](const NodeGroup* group) {
            return !group->hardware.os_cores.empty();
        });
    if (!queue->keep)
        edits.set("SelectTypeParameters", has_os_cores ? "CR_Core_Memory" : "CR_Socket_Memory",
                  reason);
    else if (unit_in(unit_in(line).empty() ? settings : line).starts_with("cr_socket"))
        edits.set("SelectTypeParameters", "CR_Core_Memory", reason);
    return edits.changes();
}

bool RequiredSettings::places_jobs_on(const std::string& node) const {
    const Shape* shape = index_.shape_of(node);
    return shape != nullptr && (shape->share == Share::blocks || shape->keep || shape->near);
}

std::vector<std::string> RequiredSettings::plugins() const {
    std::vector<std::string> files;
    if (places_jobs() || site().has_budgets() || site().has_fpgas())
        files.emplace_back(job_submit_plugin);
    if (places_jobs())
        files.emplace_back(cli_filter_plugin);
    if (site().has_budgets())
        files.emplace_back(prep_plugin);
    if (site().has_fpgas())
        files.emplace_back(gres_plugin);
    return files;
}

std::vector<std::string> RequiredSettings::spank_plugins() const {
    std::vector<std::string> files;
    if (places_jobs())
        files.emplace_back(spank_mortise_plugin);
    if (site().has_fpgas())
        files.emplace_back(spank_fpga_plugin);
    return files;
}

} // namespace mortise::slurmconf
