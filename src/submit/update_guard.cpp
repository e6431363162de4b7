#include "submit/update_guard.hpp"

#include "blocks/block_plan.hpp"
#include "keep/keep_plan.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise {

void check_update(const ShapeIndex& index, std::string_view queues, const Update& update) {
    if (queues.empty()) // which elsewhere means the default
        throw Error("the job's queue cannot be told: cancel it and submit it again");
    const bool in_blocks = runs_in_blocks(index, queues);
    const bool beside_kept = runs_beside_kept(index, queues);
    if ((in_blocks || beside_kept) && update.resizes)
        throw Error("a job {} keeps its count of nodes, tasks, CPUs and devices: cancel it and "
                    "submit it again",
                    in_blocks ? "in blocks" : "beside kept cores");
    if (((in_blocks || beside_kept) &&
         (update.required_nodes || update.excluded_nodes || update.memory)) ||
        (in_blocks && (update.constraint || update.changes_preference)))
        throw Error(
            "this job cannot be planned anew for that change: cancel it and submit it again");
    if (!update.queues || (!in_blocks && !runs_in_blocks(index, *update.queues) &&
                           !runs_beside_kept(index, *update.queues)))
        return;
    // A plan speaks only for the nodes that it has seen, and queues that share nodes share alike.
    const auto targets = index.queues(*update.queues);
    if (std::ranges::count(targets, nullptr) > 0 || !index.within(*update.queues, queues))
        throw Error(
            "the job was not laid out for the nodes of queue {}: cancel it and submit it there",
            quote(*update.queues));
}

} // namespace mortise
