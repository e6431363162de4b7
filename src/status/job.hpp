// A job as slurmctld lists it: for the daemon, the views and the PBS commands alike.
#pragma once

#include "budget/pricing/price.hpp"

namespace mortise::status {

/// Seconds since 1970.
using Time = std::int64_t;

/// What a job holds on one node.
struct Holding {
    std::string node;
    std::vector<unsigned> cores; ///< counted socket by socket
    std::vector<DeviceId> devices;
    std::uint64_t shards = 0;

    [[nodiscard]] unsigned cores_in(const Block& block) const {
        return static_cast<unsigned>(
            std::ranges::count_if(cores, [&](unsigned core) { return block.has_core(core); }));
    }
};

struct Job {
    std::uint32_t id = 0;
    /// "12", "12_3" for a member of an array, "12_[4-9]" for those that wait, "12+1" for a
    /// component.
    std::string label;
    std::uint32_t array = 0;            ///< its id; zero unless the job belongs to one
    std::string members;                ///< the indices that this record stands for
    std::optional<std::uint32_t> index; ///< if that is one member with a record of its own
    std::uint64_t member_count = 1;
    std::uint32_t throttle = 0; ///< how many of its array may run at once; zero for all
    std::uint32_t het_job = 0;  ///< the first component's id; zero unless it is heterogeneous
    std::uint32_t het_offset = 0;

    std::uint32_t uid = 0;
    std::string user;
    std::string name;
    std::string project;
    std::string qos;
    std::string comment;
    std::string admin_comment; ///< with Mortise's record

    std::string state;     ///< Slurm's word in lower case: "pending", "running", "failed"
    bool ending = false;   ///< its nodes are being cleaned up
    bool requeued = false; ///< and it will then wait again
    std::string reason;    ///< Slurm's word: "Resources"
    std::string detail;    ///< what Slurm has to add to that
    int exit_status = 0;
    int signal = 0;
    unsigned restarts = 0;

    Request request;         ///< as Slurm has it, after the policies
    bool is_readable = true; ///< or some of the request is missing
    std::uint64_t cpus = 0;  ///< in all: the least while it waits, and then what it got
    std::uint64_t node_count = 0;
    Mebibytes memory = 0;
    std::uint64_t minutes = 0; ///< its time limit; zero for its queue's
    bool is_unlimited = false; ///< and so has the longest limit that Slurm knows
    std::string dependency;
    std::string reservation;
    std::uint32_t priority = 0;
    std::int64_t site_factor = 0;
    std::int64_t nice = 0;

    bool is_cron = false; ///< from scrontab
    bool rerunnable = false;
    std::string submit_host;
    std::string submit_folder;
    std::string command;
    std::string output_file;
    std::string error_file;

    Time submitted = 0;
    Time eligible = 0;
    Time start = 0;                 ///< while it waits, as Slurm plans it; zero if there is no plan
    Time end = 0;                   ///< zero if it has no limit
    Time resized = 0;               ///< zero if it never was
    Time suspended = 0;             ///< zero unless it is now
    std::chrono::seconds elapsed{}; ///< without its suspensions
    std::string nodes;              ///< while it waits, those that Slurm plans for it
    Allocation allocation;
    std::vector<Holding> holdings;

    [[nodiscard]] bool waits() const { return state == "pending"; }
    [[nodiscard]] bool runs() const { return state == "running" || state == "suspended"; }
    [[nodiscard]] bool has_ended() const { return !waits() && !runs(); }
    [[nodiscard]] bool has_started() const { return !waits() && !nodes.empty(); }
    [[nodiscard]] bool is_active() const { return runs() || ending; }
    /// If it is held at all.
    [[nodiscard]] bool is_held_by_user() const { return reason == "JobHeldUser"; }
};

} // namespace mortise::status
