// What slurmctld says of a cluster, as far as the caller may see it.
#pragma once

#include "request/request.hpp"
#include "request/select_quirks.hpp"

namespace mortise::status {

/// Seconds since 1970.
using Time = std::int64_t;

struct NodeStatus {
    std::string name;
    std::string state; ///< "idle", "mixed", "allocated", "draining", "drained", "down", "unknown"
    std::string reason;
    std::string extra; ///< free text, in which a node reports on its cards
    unsigned cores = 0;
    unsigned cpus_held = 0;
    Mebibytes memory_held = 0;
    std::vector<unsigned> gpus_held; ///< Slurm's indices
    std::vector<unsigned> fpgas_held;
    std::vector<Gres> counters_held;
    bool registered = false; ///< its slurmd has reported to this controller
    bool draining = false;
};

/// What a job holds on one node.
struct Holding {
    std::string node;
    std::vector<unsigned> cores; ///< counted socket by socket
    std::vector<unsigned> gpus;  ///< Slurm's indices
    std::vector<unsigned> fpgas;
};

struct Job {
    std::uint32_t id = 0;
    std::string label; ///< "12", "12_3" for a member of an array, "12_[4-9]" for those that wait
    std::string user;
    std::string name;
    std::string project;
    std::string qos;
    std::string comment;
    std::string admin_comment;

    std::string state;   ///< Slurm's word in lower case: "pending", "running", "failed"
    bool ending = false; ///< its nodes are being cleaned up
    std::string reason;  ///< Slurm's word: "Resources"
    std::string detail;  ///< what Slurm has to add to that
    int exit_status = 0;
    int signal = 0;
    unsigned restarts = 0;

    Request request;           ///< as Slurm has it, after the policies
    std::uint64_t minutes = 0; ///< its time limit; zero for its queue's
    std::string dependency;
    std::string reservation;
    std::uint32_t priority = 0;
    std::int64_t site_factor = 0;

    std::uint32_t array = 0; ///< its id; zero unless the job belongs to one
    std::string members;     ///< the indices that this record stands for

    Time submitted = 0;
    Time eligible = 0;
    Time start = 0;    ///< while it waits, as Slurm plans it; zero if there is no plan
    Time end = 0;      ///< zero if it has no limit
    std::string nodes; ///< while it waits, those that Slurm plans for it
    std::vector<Holding> holdings;

    [[nodiscard]] bool waits() const { return state == "pending"; }
    [[nodiscard]] bool is_active() const {
        return state == "running" || state == "suspended" || ending;
    }
};

struct QueueStatus {
    std::string name;
    std::uint64_t max_minutes = 0; ///< zero for no limit
};

struct Reservation {
    std::string name;
    std::string nodes;
    Time start = 0;
    Time end = 0;
};

struct Snapshot {
    Time now = 0;
    std::vector<NodeStatus> nodes;
    std::vector<Job> jobs;
    std::vector<QueueStatus> queues;
    std::vector<Reservation> reservations;
    bool hides_jobs = false; ///< PrivateData may have left out those of other users
    bool hides_nodes = false;
    bool hides_reservations = false;
    SelectQuirks quirks;
};

} // namespace mortise::status
