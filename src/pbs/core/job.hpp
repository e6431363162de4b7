// A job of either world, as the PBS commands see it.
#pragma once

#include "pbs/core/placement.hpp"
#include "pbs/core/server.hpp"

namespace mortise::pbs {

inline constexpr int exit_out_of_memory = -10;
inline constexpr int exit_out_of_time = -11;
inline constexpr int exit_by_signal = 256;

struct Job {
    JobId id;
    /// If this stands for the members of an array that have not started: their indices.
    std::vector<std::uint32_t> waiting_members;
    std::uint32_t slurm_id = 0; ///< of this record alone
    char state = 'Q';
    char hold = 'n'; ///< by the user, 'u', or by an administrator, 's'
    bool rerunnable = true;
    bool will_rerun = false; ///< it is being put back in the queue
    bool has_begun = false;  ///< it stands for an array, of which some member has started
    unsigned reruns = 0;
    std::optional<int> exit_status; ///< as Slurm saw it

    std::string name; ///< without a member's index
    std::uint32_t uid = 0;
    std::string user;
    std::string queue;
    std::string account;
    std::string submit_host;
    std::string submit_folder;
    std::string dependency; ///< what is left of it, as Slurm writes that
    std::string reason;     ///< why it waits
    std::string command;
    std::string comment;
    std::string slurm_output; ///< of a job from sbatch
    std::string slurm_error;

    std::time_t submitted = 0;
    std::time_t eligible = 0;
    std::time_t started = 0;
    std::time_t planned = 0; ///< its start, as the scheduler now expects it
    std::time_t ended = 0;
    std::chrono::seconds elapsed{};
    std::chrono::seconds time_limit{}; ///< in whole minutes; zero for none

    std::uint64_t nodes = 1;
    std::uint64_t cpus = 1;
    Mebibytes memory = 0; ///< in all
    std::vector<Host> hosts;

    [[nodiscard]] bool is_in(std::string_view states) const {
        return states.find(state) != std::string_view::npos;
    }
    [[nodiscard]] std::string full_name() const;
    [[nodiscard]] Attributes attributes() const { return read_attributes(command, comment); }
};

/// What the job asked for. For one from sbatch, that is made up from its nodes and CPUs.
Resources resources_of(const Job& job, const Attributes& attributes);

/// To the second, unless Slurm's limit has since been changed; zero for none.
std::chrono::seconds walltime_of(const Job& job, const Resources& resources);

/// How many slots it has on each of its hosts.
std::vector<std::uint64_t> slots_of(const Job& job, const Resources& resources);

std::optional<int> exit_status_of(const Job& job, const Attributes& attributes);

/// As TORQUE has it, a dependency is a hold by the system.
char hold_of(const Job& job);

/// One job for each array, in order of their ids.
std::vector<Job> fold_arrays(std::vector<Job> jobs);
/// One job for each member, in order of their ids.
std::vector<Job> unfold_arrays(std::vector<Job> jobs);

} // namespace mortise::pbs
