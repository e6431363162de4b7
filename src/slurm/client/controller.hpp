// A running slurmctld, through libslurm.
#pragma once

#include "status/snapshot.hpp"

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace mortise::slurm {

using status::NodeStatus;

struct Configuration {
    std::filesystem::path file;
    std::string cluster_name;
    std::chrono::seconds kill_wait; ///< from SIGTERM to SIGKILL, when a job is ended
    uid_t user = 0;
    std::vector<std::string> addresses; ///< of the controllers, the primary first
    std::string mail_program;
    std::string mail_domain;
    bool hides_usage = false; ///< PrivateData keeps users from each other's jobs or usage
    std::string scheduler_parameters;
    bool contains_logins = false; ///< PrologFlags lets an ssh session join a job, with no step
};

/// libslurm keeps its configuration in globals, so a process can have only one at a time.
class Controller {
public:
    /// An empty path leaves it to Slurm to find its configuration.
    explicit Controller(const std::filesystem::path& conf);
    /// Where this process has already read the configuration.
    Controller() = default;
    ~Controller();
    Controller(const Controller&) = delete;
    Controller& operator=(const Controller&) = delete;

    [[nodiscard]] Configuration configuration() const;
    /// No other thread may use libslurm meanwhile.
    void read_conf_again() const;
    [[nodiscard]] bool answers() const;
    /// Whether the one in charge, which is the first that answers, is on this host.
    [[nodiscard]] bool is_here() const;

    [[nodiscard]] std::vector<NodeStatus> nodes() const;
    [[nodiscard]] std::vector<QueueSettings> queues() const;
    [[nodiscard]] std::vector<status::QueueRules> queue_rules() const;
    /// Empty if none has changed since `last_read`, which it moves on.
    std::optional<std::vector<NodeStatus>> changed_nodes(std::time_t& last_read) const;
    /// Without their holdings.
    [[nodiscard]] std::vector<status::Job> active_jobs() const;
    [[nodiscard]] status::Snapshot snapshot() const;

    [[nodiscard]] NodeStatus node(const std::string& name) const;

    void set_extra(const std::string& node, const std::string& text) const;
    void set_comment(const std::string& node, const std::string& text) const;
    /// Keeps new jobs off a node. An empty reason lets them back on.
    void set_drain(const std::string& node, const std::string& reason) const;

    /// Whether jobs start, in every queue, until the controller next reads its configuration.
    void run_queues(bool running) const;

private:
    bool owns_library_ = false;
};

} // namespace mortise::slurm
