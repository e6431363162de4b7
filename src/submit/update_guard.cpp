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
    const auto count = [&](auto member) { return update.names(member) ? 1U : 0U; };
    const std::size_t harmless =
        count(&Request::queues) + count(&Request::has_reserved_cores) +
        (in_blocks ? 0 : count(&Request::constraint) + count(&Request::preference));
    if ((in_blocks || beside_kept) && (update.changes_sharing || update.named.size() > harmless))
        throw Error("this job {} cannot be planned anew for that change: cancel it and submit it "
                    "again",
                    in_blocks ? "in blocks" : "beside kept cores");
    const std::string& target = update.values.queues;
    if (!update.names(&Request::queues) ||
        (!in_blocks && !runs_in_blocks(index, target) && !runs_beside_kept(index, target)))
        return;
    // A plan speaks only for the nodes that it has seen, and queues that share nodes share alike.
    const auto targets = index.queues(target);
    if (std::ranges::count(targets, nullptr) > 0 || !index.within(target, queues))
        throw Error(
            "the job was not laid out for the nodes of queue {}: cancel it and submit it there",
            quote(target));
}

} // namespace mortise
