// The private cluster's daemons: starting them in order, and stopping them.
#pragma once

#include "os/process.hpp"
#include "sandbox/configure.hpp"
#include "slurm/client/controller.hpp"

namespace mortise::sandbox {

class Daemons {
public:
    /// Writes the configuration. The caller holds the directory's lock.
    Daemons(StateDirectory directory, const Blueprint& blueprint);

    /// Starts those that are not running, and waits until every node has registered.
    /// Throws as soon as one ends, with the line of its log that says why.
    void start(const Signals& signals);

    /// Throws if one that `start` started has ended, and says that it `did` so.
    void check_health(std::string_view did);

    /// slurmctld, and those that it waits for.
    [[nodiscard]] std::vector<pid_t> controller_processes() const;
    [[nodiscard]] pid_t process_of_node(const std::string& node) const;

    /// Puts running batch jobs back in the queue, and cancels the other running jobs.
    void evict_jobs();

    /// Lets the controller save its state, then ends the daemons and all that they started.
    void stop();

private:
    struct Daemon {
        std::string name; ///< also names its files
        std::vector<std::string> arguments;
        std::uint16_t port = 0;
        std::optional<ProcessId> process;
        bool started = false; ///< by the current call of start()

        [[nodiscard]] bool is_running() const { return process && process->is_running(); }
    };

    void launch(Daemon& daemon);
    /// For a program that does one job and ends. Throws if it fails.
    void run_once(const Daemon& program) const;
    void start_accounting(Daemon& database, Daemon& accounting, const Signals& signals);
    void enrol_owner() const;
    void await(const Daemon& daemon, const Signals& signals, const std::function<bool()>& is_ready);
    [[nodiscard]] std::filesystem::path output_of(const Daemon& daemon) const;
    [[nodiscard]] std::vector<Daemon*> all();

    StateDirectory directory_;
    Ports ports_;
    Daemon munge_;
    std::optional<Daemon> database_;
    std::optional<Daemon> accounting_;
    Daemon controller_;
    std::optional<Daemon> mortised_;
    std::map<std::string, Daemon> nodes_;
    std::optional<slurm::Controller> client_;
    bool is_replay_;
    bool queues_await_nodes_ = false;
};

/// Ends the daemons of an earlier supervisor that died. The caller holds the directory's lock.
void end_stray_daemons(const StateDirectory& directory);

} // namespace mortise::sandbox
