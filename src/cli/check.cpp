#include "cli/audit.hpp"
#include "cli/check_plugins.hpp"
#include "cli/conf_commands.hpp"
#include "cli/daemon_client.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "os/heartbeat.hpp"
#include "os/process.hpp"
#include "os/text_file.hpp"
#include "sandbox/blueprint.hpp"
#include "site/gpu_numbering.hpp"
#include "site/mortise_conf.hpp"
#include "site/site_file.hpp"
#include "slurm/client/installation.hpp"
#include "slurm/client/live_conf.hpp"
#include "slurmconf/compare.hpp"
#include "slurmconf/live_check.hpp"
#include "slurmconf/render.hpp"
#include "slurmconf/render_devices.hpp"
#include "slurmconf/setting_check.hpp"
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

const char* name_of(Severity severity) {
    return severity == Severity::fault ? "fault" : "warning";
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
    if (started && fs::is_regular_file(given) && started->site_text == read_file(given))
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
    const std::string brief = short_host(host);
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
                      "\"Failover\" in docs/ledger.md"});
}

void check_daemon(const Site& site, Findings& findings) {
    constexpr const char* start_it =
        "start mortised on the controller's host; if it runs, its log says what it waits for";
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
