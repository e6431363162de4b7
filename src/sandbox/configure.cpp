#include "sandbox/configure.hpp"

#include "fpga/emulation/emulation.hpp"
#include "os/process.hpp"
#include "os/text_file.hpp"
#include "sandbox/slurm_conf.hpp"
#include "site/gpu_numbering.hpp"
#include "site/site_file.hpp"
#include "slurm/client/installation.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>

namespace mortise::sandbox {
namespace {

namespace fs = std::filesystem;

static_assert(most_nodes < accounting_port);

// A requeued job waits for cred_expire.
constexpr std::string_view daemon_settings =
    R"(# Written by mortise at every start: changes here are lost.
ClusterName={name}
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={munge},cred_expire=30
PluginDir={plugins}:{stock_plugins}
PlugStackConfig={etc}/plugstack.conf
StateSaveLocation={queue}
SlurmdSpoolDir={spools}/%n
TmpFS={temporary}/%n
SlurmctldPidFile={run}/slurmctld.pid
SlurmdPidFile={run}/slurmd-%n.pid
SlurmctldLogFile={logs}/slurmctld.log
SlurmdLogFile={logs}/slurmd-%n.log
SlurmctldSyslogDebug=quiet
SlurmdSyslogDebug=quiet
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
KillWait=5
DebugFlags=NO_CONF_HASH
Include {starting}

)";

// AccountingStoragePass is the munge socket by which clients reach slurmdbd.
constexpr std::string_view accounting_settings =
    R"(AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort={port}
AccountingStoragePass={munge}
AccountingStorageEnforce=associations
)";

// A node that registered after a jump would seem to have rebooted. A job is read as it starts or
// ends, and then only slows each list.
constexpr std::string_view replay_settings = R"(PrEpPlugins=replay
SlurmdTimeout=0
MinJobAge=2
MaxJobCount=1100000
SlurmctldDebug=error
SlurmdDebug=error
)";

constexpr std::string_view slurmdbd_settings = R"(AuthType=auth/munge
AuthInfo=socket={munge}
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort={port}
SlurmUser={user}
PluginDir={stock_plugins}
PidFile={run}/slurmdbd.pid
LogFile={logs}/slurmdbd.log
DebugLevelSyslog=quiet
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
)";

/// Copies, so that a rebuild cannot change a running cluster and other users can load them.
void copy_plugins(const StateDirectory& directory) {
    const fs::path source = library_folder();
    if (!fs::is_directory(source))
        throw Error("{} is missing: keep it beside the bin folder of mortise", source.string());
    for (const auto& plugin : fs::directory_iterator(source)) {
        const fs::path copy = directory.plugins() / plugin.path().filename();
        fs::remove(copy); // a step that outlived a crash may have the old one mapped
        fs::copy_file(plugin, copy);
        fs::permissions(copy, fs::perms{0755});
    }
}

void make_munge_key(const fs::path& file) {
    if (fs::exists(file))
        return;
    std::array<char, 128> key{};
    checked(getentropy(key.data(), key.size()), "make a munge key");
    write_file(file, {key.data(), key.size()}, fs::perms{0600});
}

/// PMIx names a step's folder alike on every node, and fails if it is there already.
void make_temporary_folders(const StateDirectory& directory, const Site& site) {
    for (const std::string& node : site.node_names()) {
        fs::create_directories(directory.temporary_folders() / node);
        fs::permissions(directory.temporary_folders() / node, fs::perms{01777});
    }
    fs::permissions(directory.temporary_folders(), fs::perms{0755});
}

/// Makes the node's devices below `root`, and returns its hardware with their files.
Hardware emulate_devices(const StateDirectory& directory, const fs::path& root, Hardware hardware,
                         const std::vector<CardKind>& kinds) {
    fs::create_directories(root / "dev");
    for (std::size_t position = 0; position < hardware.gpus.size(); ++position) {
        hardware.gpus[position].file = root / fmt::format("dev/gpu{}", position);
        fs::create_symlink("/dev/null", hardware.gpus[position].file); // a character device
    }
    if (!hardware.fpgas.empty())
        hardware.fpgas =
            fpga::emulate_cards(root, hardware.fpgas, directory.plugins() / "emulated-tool", kinds);
    return hardware;
}

/// The site as the daemons are to see it: with all that they write inside the directory.
Site deployed(const StateDirectory& directory, const Blueprint& blueprint, const Ports& ports) {
    Site site = without_gpu_indices(blueprint.site); // its gres.conf is its own
    site.daemon = {directory.daemon_state(), "127.0.0.1", unsigned{ports.first} + daemon_port};
    site.fpga.spool = directory.devices() / "%n/spool";
    if (blueprint.emulated) {
        site.fpga.root = directory.devices() / "%n";
        site.fpga.tools = directory.devices() / "%n/bin";
        for (NodeGroup& group : site.groups)
            fpga::assign_addresses(group.hardware.fpgas);
    }
    return site;
}

Ports choose_ports(const StateDirectory& directory) {
    const fs::path record = directory.run() / "port";
    Ports ports =
        reserve_ports(fs::exists(record) ? parse_count(read_file(record, 16)) : std::nullopt);
    write_file(record, std::to_string(ports.first));
    return ports;
}

std::string slurm_conf(const StateDirectory& directory, const Site& site,
                       const Blueprint& blueprint, unsigned port) {
    using namespace fmt::literals;
    const std::string settings = fmt::format(
        daemon_settings, "name"_a = site.name, "port"_a = port, "user"_a = owner_name(),
        "munge"_a = directory.munge_socket().string(), "plugins"_a = directory.plugins().string(),
        "stock_plugins"_a = slurm::release().plugin_folder.string(),
        "etc"_a = directory.etc().string(), "queue"_a = directory.controller_state().string(),
        "spools"_a = directory.short_node_spools(site.node_names()).string(),
        "run"_a = directory.run().string(), "logs"_a = directory.logs().string(),
        "temporary"_a = directory.temporary_folders().string(),
        "starting"_a = directory.starting_conf().string());
    const std::string health = fmt::format(
        "HealthCheckProgram={}/health-check\nHealthCheckInterval=3\n", directory.etc().string());
    const std::string accounting =
        fmt::format(accounting_settings, "port"_a = port + accounting_port,
                    "munge"_a = directory.munge_socket().string());
    return settings + (site.has_fpgas() && !blueprint.is_replay ? health : "") +
           (site.has_budgets() ? accounting : "") +
           render_scheduling(site, blueprint,
                             [&](const std::string& /*node*/) {
                                 return fmt::format(
                                     "NodeAddr=127.0.0.1 NodeHostname=localhost Port={}", ++port);
                             }) +
           std::string(blueprint.is_replay ? replay_settings : "");
}

std::string slurmdbd_conf(const StateDirectory& directory, unsigned port) {
    using namespace fmt::literals;
    return fmt::format(slurmdbd_settings, "port"_a = port, "user"_a = owner_name(),
                       "munge"_a = directory.munge_socket().string(),
                       "stock_plugins"_a = slurm::release().plugin_folder.string(),
                       "run"_a = directory.run().string(), "logs"_a = directory.logs().string());
}

} // namespace

std::string owner_name() {
    const passwd* owner = getpwuid(geteuid());
    if (owner == nullptr)
        throw Error("Slurm needs a user name, and user {} has none: add it to /etc/passwd",
                    geteuid());
    return owner->pw_name;
}

Ports configure(const StateDirectory& directory, const Blueprint& blueprint) {
    Ports ports = choose_ports(directory);
    const Site site = deployed(directory, blueprint, ports);
    copy_plugins(directory);
    make_munge_key(directory.munge_key());
    make_temporary_folders(directory, site);

    write_file(directory.site_file(), format_site(site));
    record_blueprint(directory, blueprint);
    const std::string settings = slurm_conf(directory, site, blueprint, ports.first);
    write_file(directory.slurm_conf(), settings + "TaskPlugin=task/affinity\n");
    write_file(directory.unpinned_slurm_conf(), settings);
    if (site.has_budgets())
        write_file(directory.etc() / "slurmdbd.conf",
                   slurmdbd_conf(directory, unsigned{ports.first} + accounting_port),
                   fs::perms{0600});
    if (site.has_fpgas())
        write_file(directory.etc() / "health-check",
                   fmt::format("#!/bin/sh\nexec '{}/fpga-health' '{}'\n",
                               directory.plugins().string(), directory.slurm_conf().string()),
                   fs::perms{0755});
    write_file(directory.etc() / "cgroup.conf", slurm::render_without_cgroups());
    write_file(directory.etc() / "plugstack.conf",
               fmt::format("required {}/spank_loopback.so {}\n{}", directory.plugins().string(),
                           directory.loopback_library().string(),
                           blueprint.is_replay ? "" : render_plugstack(site, directory.plugins())));

    fs::remove_all(directory.devices());
    write_file(directory.etc() / "gres.conf", render_gres(site, [&](const std::string& node) {
                   const Hardware& hardware = site.find_group(node)->hardware;
                   return blueprint.emulated
                              ? emulate_devices(directory, directory.devices() / node, hardware,
                                                site.fpga.kinds)
                              : hardware;
               }));
    return ports;
}

} // namespace mortise::sandbox
