#include "sandbox/daemons.hpp"

#include "os/heartbeat.hpp"
#include "os/text_file.hpp"
#include "sandbox/database.hpp"
#include "slurm/client/installation.hpp"
#include "slurm/client/job_updates.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <utility>

namespace mortise::sandbox {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto start_patience = 60s;
constexpr auto stop_patience = 20s;
constexpr std::size_t largest_startup_log = 64U << 20U;

/// Lists the daemons' processes, for whoever comes after a crash.
fs::path roster_of(const StateDirectory& directory) {
    return directory.run() / "daemons";
}

/// The caller's own variables may belong to a job of another cluster.
Environment daemon_environment(const StateDirectory& directory) {
    Environment environment = current_environment();
    std::erase_if(environment, [](const auto& entry) { return entry.first.starts_with("SLURM"); });
    environment["PATH"] += fmt::format(":{}:/usr/sbin:/usr/bin", slurm::daemon_folder().string());
    environment["SLURM_CONF"] = directory.slurm_conf();
    // A sanitizer's library must stay the first.
    environment["LD_PRELOAD"] += " " + directory.loopback_library().string();
    environment["MYSQL_UNIX_PORT"] = directory.database_socket();
    return environment;
}

bool only_follows_cause(std::string_view line) {
    return line.ends_with("initialization failed") ||
           line.find("Unable to initialize slurmd") != std::string_view::npos;
}

/// The line of a daemon's output that best says why it stopped.
std::string cause_in_log(const fs::path& output) {
    const std::string log = read_file(output, largest_startup_log);
    const std::vector<std::string_view> lines = split(log, "\n");
    for (const std::string_view mark : {"fatal:", "error:", ""}) {
        const auto found = std::find_if(lines.rbegin(), lines.rend(), [&](std::string_view line) {
            return lower_case(line).find(mark) != std::string::npos && !only_follows_cause(line);
        });
        if (found != lines.rend())
            return printable(trim(*found));
    }
    return "it logged nothing";
}

} // namespace

void end_stray_daemons(const StateDirectory& directory) {
    std::ifstream roster(roster_of(directory));
    std::string boot;
    std::vector<ProcessId> strays;
    if (roster >> boot && boot == boot_id())
        for (ProcessId process; roster >> process.pid >> process.started;)
            strays.push_back(process);
    end_processes(strays, stop_patience);
}

Daemons::Daemons(StateDirectory directory, const Blueprint& blueprint)
    : directory_(std::move(directory)),
      ports_(configure(directory_, blueprint)), controller_{"slurmctld", {"slurmctld", "-D"}},
      is_replay_(blueprint.is_replay) {
    // --force, because munged distrusts any folder that lies below a private or a shared one.
    munge_ = {"munged",
              {"munged", "--foreground", "--force", "--key-file", directory_.munge_key(),
               "--socket", directory_.munge_socket(), "--pid-file", directory_.run() / "munged.pid",
               "--seed-file", directory_.run() / "munged.seed", "--origin", "127.0.0.1"}};
    if (blueprint.site.needs_daemon() || (std::getenv("MORTISE_METRICS") != nullptr && !is_replay_))
        mortised_ = {"mortised", {program_folder() / "mortised"}};
    if (blueprint.site.has_budgets()) {
        database_ = {"mariadbd", database_server(directory_)};
        accounting_ = {"slurmdbd",
                       {"slurmdbd", "-D"},
                       static_cast<std::uint16_t>(ports_.first + accounting_port)};
    }
    std::uint16_t port = controller_.port = ports_.first;
    for (const NodeGroup& group : blueprint.site.groups) {
        // task/affinity fails steps on a node that has more CPUs than the machine.
        const bool can_pin = long{group.hardware.all_cores()} * group.hardware.threads_per_core <=
                             sysconf(_SC_NPROCESSORS_ONLN);
        const fs::path conf = can_pin ? directory_.slurm_conf() : directory_.unpinned_slurm_conf();
        for (const std::string& node : group.names)
            nodes_[node] = {"slurmd-" + node, {"slurmd", "-D", "-N", node, "-f", conf}, ++port};
    }
}

std::vector<Daemons::Daemon*> Daemons::all() {
    std::vector<Daemon*> daemons{&munge_, &controller_};
    for (std::optional<Daemon>* daemon : {&database_, &accounting_, &mortised_})
        if (*daemon)
            daemons.push_back(&**daemon);
    for (auto& [node, daemon] : nodes_)
        daemons.push_back(&daemon);
    return daemons;
}

fs::path Daemons::output_of(const Daemon& daemon) const {
    return directory_.logs() / (daemon.name + ".out");
}

void Daemons::launch(Daemon& daemon) {
    if (daemon.is_running())
        return;
    Environment environment = daemon_environment(directory_);
    if (is_replay_ && (daemon.name == "slurmctld" || daemon.name == "mortised")) {
        environment["LD_PRELOAD"] += " " + (directory_.plugins() / "libjumping_clock.so").string();
        environment.erase("MORTISE_METRICS");
    }
    daemon.process = ProcessId::of(spawn({daemon.arguments, environment, output_of(daemon)}));
    daemon.started = true;
    std::string roster = boot_id() + "\n";
    for (const Daemon* listed : all())
        if (listed->process)
            roster += fmt::format("{} {}\n", listed->process->pid, listed->process->started);
    write_file(roster_of(directory_), roster);
}

void Daemons::check_health(std::string_view did) {
    for (const Daemon* daemon : all())
        if (daemon->started && !daemon->is_running())
            throw Error("{} {}: {}", daemon->name, did, cause_in_log(output_of(*daemon)));
}

std::vector<pid_t> Daemons::controller_processes() const {
    std::vector<pid_t> processes;
    for (const Daemon* daemon : {&controller_, mortised_ ? &*mortised_ : nullptr, &munge_})
        if (daemon != nullptr && daemon->process)
            processes.push_back(daemon->process->pid);
    return processes;
}

pid_t Daemons::process_of_node(const std::string& node) const {
    return nodes_.at(node).process.value_or(ProcessId{}).pid;
}

void Daemons::await(const Daemon& daemon, const Signals& signals,
                    const std::function<bool()>& is_ready) {
    const auto healthy_and_ready = [&] {
        if (signals.take_stop())
            throw Error("interrupted while {} was starting", daemon.name);
        check_health("failed to start");
        return is_ready();
    };
    if (!wait_until(healthy_and_ready, start_patience))
        throw Error("{} was not ready after {} s: {}", daemon.name, start_patience.count(),
                    cause_in_log(output_of(daemon)));
}

void Daemons::run_once(const Daemon& program) const {
    const pid_t child =
        spawn({program.arguments, daemon_environment(directory_), output_of(program)});
    if (wait_for_child(child, start_patience) != 0)
        throw Error("{} failed: {}", program.name, cause_in_log(output_of(program)));
}

void Daemons::start_accounting(Daemon& database, Daemon& accounting, const Signals& signals) {
    if (!database.is_running()) {
        prepare_database(directory_, [&](const auto& command) {
            run_once({command.front(), command});
        });
        launch(database);
        await(database, signals, [&] { return fs::exists(directory_.database_socket()); });
    }
    launch(accounting);
    await(accounting, signals, [&] { return accepts_connections(accounting.port); });
}

/// slurmdbd gives root an account by itself.
void Daemons::enrol_owner() const {
    const fs::path done = directory_.database() / "enrolled";
    if (geteuid() == 0 || fs::exists(done))
        return;
    const std::string owner = owner_name();
    run_once({"sacctmgr", {"sacctmgr", "--immediate", "add", "account", owner}});
    run_once({"sacctmgr", {"sacctmgr", "--immediate", "add", "user", owner, "account=" + owner}});
    write_file(done, "");
}

void Daemons::start(const Signals& signals) {
    for (Daemon* daemon : all())
        daemon->started = false;

    if (!munge_.is_running())
        fs::remove(directory_.run() / "munged.pid");
    launch(munge_);
    // munged writes its pid file once it listens.
    await(munge_, signals, [&] { return fs::exists(directory_.run() / "munged.pid"); });

    if (database_ && accounting_)
        start_accounting(*database_, *accounting_, signals);
    // Until a node registers, Slurm 22.05 would start jobs on it without choosing their devices.
    if (!controller_.is_running()) {
        write_file(directory_.starting_conf(), "PartitionName=DEFAULT State=DOWN\n");
        // Slurm 26.05 will not start a named state without its usage, which it saves only later.
        if (!fs::exists(directory_.controller_state() / "assoc_usage"))
            fs::remove(directory_.controller_state() / "clustername");
        queues_await_nodes_ = true;
    }
    launch(controller_);
    await(controller_, signals, [&] { return accepts_connections(controller_.port); });
    // Such a Slurm goes on with only the first node, and no public call tells how it was built.
    if (queues_await_nodes_ &&
        read_file(output_of(controller_), largest_startup_log).find("Duplicated NodeHostName") !=
            std::string::npos)
        throw Error("this Slurm runs only one node on a machine: use a site of one node, or a "
                    "Slurm that was configured with --enable-multiple-slurmd");

    for (auto& [node, daemon] : nodes_)
        launch(daemon);
    if (!client_) // only now, since libslurm exits on a configuration that it cannot read
        client_.emplace(directory_.slurm_conf());
    std::vector<slurm::NodeStatus> known;
    for (const auto& entry : nodes_) {
        const auto has_registered = [&] {
            const auto node = std::ranges::find(known, entry.first, &slurm::NodeStatus::name);
            return node != known.end() && node->registered;
        };
        await(entry.second, signals, [&] {
            try {
                if (!has_registered())
                    known = client_->nodes();
            } catch (const Error&) {
                return false; // a slurmctld that has just started may drop a connection
            }
            return has_registered() && accepts_connections(entry.second.port);
        });
    }

    if (std::exchange(queues_await_nodes_, false)) {
        write_file(directory_.starting_conf(), "# Every node has registered.\n");
        client_->run_queues(true);
    }

    if (accounting_)
        enrol_owner();
    if (mortised_ && !mortised_->is_running()) {
        const Heartbeat heartbeat(directory_.daemon_state());
        heartbeat.stop();
        launch(*mortised_);
        await(*mortised_, signals, [&] { return heartbeat.is_recent(); });
    }
}

void Daemons::evict_jobs() {
    if (!client_ || !munge_.is_running() || !controller_.is_running())
        return;
    client_->run_queues(false);
    for (const status::Job& job : client_->active_jobs())
        if (!job.ending && job.het_offset == 0 && !slurm::requeue(job))
            slurm::cancel(job);
    if (std::ranges::all_of(nodes_, [](const auto& node) { return node.second.is_running(); }))
        wait_until([&] { return client_->active_jobs().empty(); }, stop_patience);
}

void Daemons::stop() {
    // Each still has something to hand to the next.
    for (const std::optional<Daemon>& daemon :
         {mortised_, std::optional(controller_), accounting_, database_})
        if (daemon && daemon->process)
            end_processes({*daemon->process}, stop_patience);
    end_descendants(2s);
}

} // namespace mortise::sandbox
