// A running slurmctld, through libslurm.
#pragma once

#include "policy/request.hpp"

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace mortise::slurm {

struct NodeStatus {
    std::string name;
    std::string state; ///< "idle", "mixed", "allocated", "draining", "drained", "down", "unknown"
    std::string reason;
    std::string extra; ///< free text, in which a node reports on its cards
    unsigned cores = 0;
    std::uint64_t memory_held = 0; ///< in MiB
    bool registered = false;       ///< its slurmd has reported to this controller
    bool draining = false;
};

/// What a job holds on one node.
struct Holding {
    std::string node;
    std::vector<unsigned> cores; ///< counted socket by socket
    std::vector<unsigned> gpus;  ///< Slurm's indices
    std::vector<unsigned> fpgas;
};

/// A job that is running, suspended or being cleaned up.
struct ActiveJob {
    std::uint32_t id = 0;
    std::string label; ///< "12", or "12_3" for a member of an array
    std::string user;
    std::string name;
    bool ending = false;
    std::vector<Holding> holdings;
};

struct Configuration {
    std::filesystem::path file;
    std::string cluster_name;
    std::chrono::seconds kill_wait; ///< from SIGTERM to SIGKILL, when a job is ended
    uid_t user = 0;
    std::string address;      ///< of the first controller
    std::string munge_socket; ///< empty for munge's usual one
};

/// libslurm keeps its configuration in globals, so a process can have only one at a time.
class Controller {
public:
    /// An empty path leaves it to Slurm to find its configuration.
    explicit Controller(const std::filesystem::path& conf);
    /// For a plugin, whose host has already read the configuration.
    Controller() = default;
    ~Controller();
    Controller(const Controller&) = delete;
    Controller& operator=(const Controller&) = delete;

    [[nodiscard]] Configuration configuration() const;
    [[nodiscard]] bool answers() const;

    [[nodiscard]] std::vector<NodeStatus> nodes() const;
    [[nodiscard]] std::vector<ActiveJob> active_jobs() const;

    [[nodiscard]] NodeStatus node(const std::string& name) const;
    [[nodiscard]] Request request_of(std::uint32_t job_id) const;

    void set_extra(const std::string& node, const std::string& text) const;
    void set_comment(const std::string& node, const std::string& text) const;
    /// Keeps new jobs off a node. An empty reason lets them back on.
    void set_drain(const std::string& node, const std::string& reason) const;

    /// No more jobs start until the controller next reads its configuration.
    void stop_queues() const;
    /// Puts a batch job back in the queue, and cancels any other.
    void evict(std::uint32_t job_id) const;

private:
    bool owns_library_ = false;
};

} // namespace mortise::slurm
