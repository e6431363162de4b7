// The blocks policy: a block is a socket with its share of memory and its devices.
#pragma once

#include "request/queue_settings.hpp"
#include "request/select_quirks.hpp"
#include "request/shapes.hpp"

namespace mortise {

/// What to ask of Slurm in place of a request, so that it can answer only with whole blocks.
///
/// The queue allocates by socket. The job becomes `blocks * tasks_per_block` one-CPU tasks on each
/// node, at most `tasks_per_block` to a socket, which takes exactly `blocks` sockets of any size.
struct BlockPlan {
    /// The request goes to Slurm as it is, and takes whole nodes. Nothing from `nodes` on applies.
    bool whole_nodes = false;
    std::string excluded_nodes; ///< the queue's nodes that cannot hold the job

    std::vector<const Shape*> shapes; ///< the others
    /// Whether --prefer names any of those. If not, Slurm 22.05 would reject the job for it.
    bool can_meet_preference = true;

    std::uint64_t nodes = 1;
    unsigned blocks = 1; ///< on each node
    unsigned tasks_per_block = 1;
    bool one_task_per_core = false;
    /// Lifts CR_ONE_TASK_PER_CORE from the plan's tasks, which fill threads; zero if not needed.
    unsigned tasks_per_core = 0;
    bool one_thread_per_core = false;
    /// On each node; zero is all of it. Empty leaves --mem-per-gpu, which blocks do not inflate.
    std::optional<Mebibytes> memory;

    std::vector<Gres> gres_per_node;
    std::vector<Gres> gres_per_socket;
    std::vector<Gres> gres_per_job;
    bool enforce_binding = false;
    /// Zero, unless the queue allocates by core. The job then takes so many of each socket that has
    /// them free.
    unsigned cores_per_block = 0;
};

/// The value of --blocks. Throws unless it is a count from 1.
std::uint64_t parse_blocks(std::string_view text);

/// Whether the job's queues share by blocks. Throws if they do not agree with it or each other.
bool needs_blocks(const ShapeIndex& index, const Request& request);

/// A job that counts its blocks is sized by them, and takes no default.
Request completed_in_blocks(Request request, QueueSettings settings);

/// For a job that needs blocks. Throws if it could never run.
BlockPlan plan_blocks(const ShapeIndex& index, Request request, SelectQuirks quirks = {},
                      const QueueSettings& settings = {});

/// Whether a job now in `queues` runs in blocks.
bool runs_in_blocks(const ShapeIndex& index, std::string_view queues);

} // namespace mortise
