#include "request/capacity.hpp"

#include "util/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

struct Room {
    const Candidate* candidate = nullptr;
    NodePart part;
};

/// Of the nodes that the job names, and then of the roomiest others.
std::uint64_t total(std::vector<Room>& rooms, std::uint64_t NodePart::*measure,
                    std::uint64_t further_nodes) {
    std::ranges::sort(rooms, std::greater{}, [&](const Room& room) { return room.part.*measure; });
    std::uint64_t sum = 0;
    for (const Room& room : rooms) {
        const std::uint64_t further =
            std::min(further_nodes, room.candidate->nodes - room.candidate->named);
        further_nodes -= further;
        sum += (room.candidate->named + further) * room.part.*measure;
    }
    return sum;
}

} // namespace

std::uint64_t last_allowed(Span span, const std::function<bool(std::uint64_t)>& allows) {
    if (span.least > span.most || !allows(span.least))
        return 0;
    while (span.least < span.most) {
        const std::uint64_t middle = std::midpoint(span.most, span.least); // rounds up
        if (allows(middle))
            span.least = middle;
        else
            span.most = middle - 1;
    }
    return span.least;
}

NodePart capacity(const NodeFootprint& footprint, const Shape& shape, const NodeFilter& filter) {
    NodePart most{0, 0};
    const Span shares = footprint.share_on(shape.hardware);
    for (std::uint64_t share = shares.least; share <= shares.most; ++share)
        if (const auto tasks = last_allowed(footprint.tasks_on_node(), [&](std::uint64_t count) {
                return footprint.fits(shape.hardware, {count, share}) &&
                       filter(shape, {count, share});
            }))
            most = {std::max(most.tasks, tasks), share};
    return most;
}

Reach reach(const NodeFootprint& footprint, const Candidates& candidates,
            const NodeFilter& filter) {
    std::vector<Room> rooms;
    std::uint64_t nodes = 0;
    for (const Candidate& candidate : candidates.shapes) {
        const NodePart part =
            candidate.nodes > 0 ? capacity(footprint, *candidate.shape, filter) : NodePart{0, 0};
        if (part.tasks == 0 && candidate.named > 0)
            return {};
        if (part.tasks > 0) {
            rooms.push_back({&candidate, part});
            nodes += candidate.nodes;
        }
    }
    const std::uint64_t further = beyond(footprint.nodes().most, candidates.named_nodes);
    Reach result{nodes >= footprint.nodes().least, total(rooms, &NodePart::tasks, further)};
    result.suffices = result.has_nodes && result.tasks >= footprint.tasks() &&
                      total(rooms, &NodePart::share, further) >= footprint.shared_devices();
    return result;
}

std::optional<SureChoice> sure_choice(const NodeFootprint& footprint, const Candidates& candidates,
                                      const NodeFilter& filter) {
    std::vector<Room> rooms;
    for (const Candidate& candidate : candidates.shapes)
        if (candidate.nodes > 0)
            rooms.push_back({&candidate, capacity(footprint, *candidate.shape, filter)});
    std::ranges::stable_sort(rooms, {}, [](const Room& room) { return room.part.tasks; });

    SureChoice choice;
    for (auto smallest = rooms.begin(); smallest != rooms.end(); ++smallest) {
        std::uint64_t tasks = footprint.tasks();
        std::uint64_t open = 0;
        choice.nodes = 0;
        for (auto room = smallest; room != rooms.end() && smallest->part.tasks > 0; ++room) {
            const std::uint64_t taken =
                std::min(room->candidate->nodes, divide_up(tasks, room->part.tasks));
            tasks = beyond(tasks, taken * room->part.tasks);
            choice.nodes += taken;
            open += room->candidate->nodes;
        }
        choice.nodes = std::max(choice.nodes, footprint.nodes().least);
        if (tasks == 0 && choice.nodes <= std::min(open, footprint.nodes().most))
            return choice;
        if (smallest->candidate->named > 0)
            break;
        choice.excluded.push_back(smallest->candidate->shape->hosts);
    }
    return std::nullopt;
}

} // namespace mortise
