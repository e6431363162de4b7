#include "cli/audit.hpp"
#include "cli/conf_commands.hpp"
#include "cli/daemon_client.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "os/process.hpp"
#include "os/text_file.hpp"
#include "sandbox/configure.hpp"
#include "site/gpu_numbering.hpp"
#include "site/mortise_conf.hpp"
#include "site/site_file.hpp"
#include "slurm/client/installation.hpp"
#include "slurm/client/live_conf.hpp"
#include "slurm/client/plugin_release.hpp"
#include "slurmconf/compare.hpp"
#include "slurmconf/live_check.hpp"
#include "slurmconf/plugin_names.hpp"
#include "slurmconf/plugstack.hpp"
#include "slurmconf/render.hpp"
#include "slurmconf/render_devices.hpp"
#include "slurmconf/setting_check.hpp"
#include "submit/heartbeat.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <unistd.h>

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;
using slurmconf::ConfLine;
using slurmconf::Findings;
using slurmconf::RequiredSettings;
using slurmconf::Severity;

constexpr const char* render_again =
    "run `mortise render`, and put its files and its diff in place on this host";

const char* name_of(Severity severity) {
    return severity == Severity::fault ? "fault" : "warning";
}

/// As Slurm looks for a plugin. Empty if it would not find it.
fs::path in_plugin_folders(const std::string& folders, const fs::path& plugin) {
    for (const std::string_view folder : split(folders, ":"))
        if (fs::path file = folder / plugin; fs::exists(file))
            return file;
    return {};
}

void check_back(const fs::path& plugin, Findings& findings) {
    const std::map<fs::path, const char*> backs{
        {"spank_mortise.so", slurmconf::spank_mortise_impl},
        {"spank_fpga.so", slurmconf::spank_fpga_impl},
        {"prep_mortise.so", slurmconf::job_submit_plugin},
        {"cli_filter_mortise.so", slurmconf::cli_filter_impl}};
    if (const auto back = backs.find(plugin.filename());
        back != backs.end() && !fs::exists(plugin.parent_path() / back->second))
        findings.add({Severity::fault,
                      fmt::format("{} needs {} beside it", plugin.string(), back->second),
                      "install all of lib/mortise in one folder"});
}

/// It reads only files, since libslurm ends the program on some of what this finds.
void check_plugins(const RequiredSettings& required, const fs::path& conf, const ConfLine& settings,
                   Findings& findings) {
    const std::string own_folders = value_in(settings, "plugindir");
    const std::string folders =
        own_folders.empty() ? required.release().plugin_folder.string() : own_folders;
    const fs::path plugstack = plugstack_of(conf, settings);
    const auto listed = slurmconf::spank_plugins_in(plugstack, slurmconf::read_lines);
    std::vector<fs::path> plugins;
    std::ranges::copy(required.plugins(), std::back_inserter(plugins));
    for (const std::string& plugin : required.spank_plugins())
        if (listed.contains(plugin))
            plugins.push_back(listed.at(plugin));
        else
            findings.add({Severity::fault,
                          fmt::format("{} does not load {}", plugstack.string(), plugin),
                          render_again});

    const fs::path stock = in_plugin_folders(folders, "select_cons_tres.so");
    const std::string installed = slurm::release_of_plugin(
        stock.empty() ? required.release().plugin_folder / "select_cons_tres.so" : stock);
    for (const fs::path& plugin : plugins) {
        const fs::path file = in_plugin_folders(folders, plugin);
        if (!file.empty())
            check_back(file, findings);
        try {
            if (file.empty())
                findings.add(
                    {Severity::fault,
                     fmt::format("Slurm cannot find {} in PluginDir={}", plugin.string(), folders),
                     fmt::format("install Mortise's plugins, or {}", render_again)});
            else if (const std::string built = slurm::release_of_plugin(file); built != installed)
                findings.add(
                    {Severity::fault,
                     fmt::format("{} was built for Slurm {}, but this host has {}", file.string(),
                                 built, installed),
                     "build and install Mortise for this Slurm before any daemon restarts"});
        } catch (const Error& failure) {
            findings.add({Severity::fault,
                          fmt::format("{} is damaged: {}", file.string(), failure.what()),
                          "install Mortise's plugins again"});
        }
    }
}

/// Slurm takes the later of two values, and only logs it.
void check_repeats(const ConfLine& settings, Findings& findings) {
    const auto is_ours = [](const slurmconf::Setting& setting) {
        return fs::path(setting.place.file).filename() == mortise_conf_name;
    };
    for (const slurmconf::Setting& ours : settings)
        for (const slurmconf::Setting& other : settings)
            if (other.key == ours.key && is_ours(ours) && !is_ours(other))
                findings.add(
                    {Severity::fault,
                     fmt::format("{} is set both in {} and in {}, and only the later counts",
                                 other.spelling, other.place.text(), mortise_conf_name),
                     render_again});
}

/// The site to check. A private cluster runs its own version of the file that it was started from.
Site given_site(const fs::path& given, Findings& findings) {
    const fs::path file = find_site_file();
    const sandbox::StateDirectory directory(fs::absolute(file).parent_path().parent_path());
    const auto started = fs::weakly_canonical(fs::absolute(file)) == directory.site_file()
                             ? sandbox::last_blueprint(directory)
                             : std::nullopt;
    if (started && fs::is_regular_file(given) &&
        started->site_text == read_file(given, fs::file_size(given)))
        return load_site(file);
    Site site = read_written_site(given, find_slurm_conf());
    if (started && started->site == site)
        return load_site(file);

    const auto as_text = [&](const Site& one) {
        return format_site(
            slurmconf::deployed(without_gpu_indices(one), fs::absolute(file).lexically_normal()));
    };
    if (!fs::exists(file))
        findings.add({Severity::fault, "the cluster has no site yet", render_again});
    else if (as_text(load_site(file)) != as_text(site))
        findings.add({Severity::fault,
                      fmt::format("{} is not the site that is in force, in {}", given.string(),
                                  file.string()),
                      render_again});
    return site;
}

/// As slurmd would name this host.
std::string own_node(const RequiredSettings& required, const std::vector<ConfLine>& lines) {
    const std::string host = host_name();
    const std::string brief = host.substr(0, host.find('.'));
    for (const ConfLine& line : with_defaults(lines, "nodename")) {
        const auto nodes = expand_hosts(line.front().value);
        const auto hosts = expand_hosts(value_in(line, "nodehostname"));
        for (std::size_t at = 0; at < std::min(nodes.size(), hosts.size()); ++at)
            if (hosts[at] != "localhost" && (hosts[at] == host || hosts[at] == brief))
                return nodes[at];
    }
    return required.index().shape_of(host) != nullptr ? host : brief;
}

void check_hardware(const RequiredSettings& required, const CheckOptions& options,
                    const std::vector<ConfLine>& lines, Findings& findings) {
    const std::string node = options.node.empty() ? own_node(required, lines) : options.node;
    Source source = options.source;
    source.kinds = required.site().fpga.kinds;
    if (required.index().shape_of(node) != nullptr)
        compare_hardware(required, node, cluster_settings(lines), discover(source).hardware,
                         findings);
    else if (options.node.empty())
        fmt::print(stderr, "mortise: {} is no node of the site, so no hardware is compared\n",
                   node);
    else
        throw Error("the site has no node {}; did you mean {}?", quote(node),
                    quote(nearest(node, required.site().node_names())));
}

void check_failover(const Site& site, Findings& findings) {
    const std::vector<std::string> controllers = controller().configuration().addresses;
    if (controllers.size() > 1 && site.daemon.database.empty())
        findings.add({Severity::fault,
                      fmt::format("the ledger is a file on one host, so every paid job would wait "
                                  "while {} is in charge",
                                  controllers[1]),
                      "keep the ledger in MariaDB, with a mortised beside each controller: see "
                      "\"Failover\" in the manual"});
}

void check_daemon(const Site& site, Findings& findings) {
    constexpr const char* start_it = "start mortised on the controller's host, and see its log";
    if (fs::exists(site.daemon.state) && access(site.daemon.state.c_str(), X_OK) == 0) {
        if (!Heartbeat(site.daemon.state).is_recent())
            findings.add({Severity::fault,
                          fmt::format("mortised shows no sign of life in {}", site.daemon.state),
                          start_it});
    } else if (!site.has_budgets()) {
        findings.add({Severity::warning,
                      fmt::format("mortised cannot be seen from here, as {} is out of reach",
                                  site.daemon.state),
                      "run this on the controller's host, as root"});
    }
    try {
        if (site.has_budgets())
            DaemonClient().call(budget::BalanceCall{});
    } catch (const Error& failure) {
        findings.add({Severity::fault, failure.what(),
                      fmt::format("{}; open its port to this host", start_it)});
    }
}

void check_controller(const RequiredSettings& required, slurmconf::SettingCheck& setting_check,
                      Findings& findings) {
    if (!controller().answers()) {
        findings.add({Severity::fault, "slurmctld does not answer", "start it, and see its log"});
        return;
    }
    const std::vector<ConfLine> live = slurm::live_conf(controller());
    check_live(required, live, findings);
    setting_check.of_lines(live);
    audit_jobs(findings);
    if (required.site().has_budgets())
        check_failover(required.site(), findings);
    if (required.site().needs_daemon())
        check_daemon(required.site(), findings);
}

/// Whether libslurm can be set up, which it cannot if a folder of PluginDir is missing.
bool has_plugin_folders(const ConfLine& settings) {
    const std::string folders = value_in(settings, "plugindir");
    return std::ranges::all_of(split(folders, ":"),
                               [](std::string_view folder) { return fs::is_directory(folder); });
}

} // namespace

void print_findings(std::FILE* stream, const Findings& findings) {
    for (const slurmconf::Finding& finding : findings.all())
        fmt::print(stream, "{}: {}\n  remedy: {}\n", name_of(finding.severity), finding.what,
                   finding.remedy);
}

int check_command(const CheckOptions& options) {
    const fs::path conf = find_slurm_conf();
    if (options.site.empty() && !fs::exists(find_site_file()))
        throw Error("the cluster has no site yet: name a site file, or see `mortise render`");
    Findings findings;
    const RequiredSettings required(options.site.empty() ? load_site(find_site_file())
                                                         : given_site(options.site, findings),
                                    slurm::release());
    const auto lines = conf.empty() ? std::vector<ConfLine>{} : slurmconf::read_conf(conf);
    const ConfLine settings = slurmconf::cluster_settings(lines);
    slurmconf::SettingCheck setting_check(required, findings);
    if (!conf.empty()) {
        check_plugins(required, conf, settings, findings);
        setting_check.of_files(conf, lines);
    }
    check_repeats(settings, findings);
    if (const fs::path gres = conf.parent_path() / "gres.conf"; !conf.empty() && fs::exists(gres))
        check_gres_conf(required, slurmconf::read_conf(gres), findings);
    check_hardware(required, options, lines, findings);
    if (has_plugin_folders(settings))
        check_controller(required, setting_check, findings);
    else
        findings.add({Severity::fault,
                      "a folder of PluginDir is missing, so no Slurm command runs on this host",
                      "install Mortise's plugins here"});

    if (options.json) {
        Json list = Json::array();
        for (const slurmconf::Finding& finding : findings.all())
            list.push_back({{"severity", name_of(finding.severity)},
                            {"what", finding.what},
                            {"remedy", finding.remedy}});
        print_json(list);
    } else {
        print_findings(stdout, findings);
        if (!findings.has_fault())
            fmt::print("No fault found.\n");
    }
    return findings.has_fault() ? 1 : 0;
}

} // namespace mortise::cli
