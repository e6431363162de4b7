#include "policy/reach.hpp"

#include "policy/arithmetic.hpp"

#include <algorithm>
#include <numeric>

namespace mortise {
namespace {

struct Room {
    const Candidate* candidate = nullptr;
    Portion portion;
};

/// Of the nodes that the job names, and then of the roomiest others.
std::uint64_t total(std::vector<Room>& rooms, std::uint64_t Portion::*measure,
                    std::uint64_t further_nodes) {
    std::ranges::sort(rooms, std::greater{},
                      [&](const Room& room) { return room.portion.*measure; });
    std::uint64_t sum = 0;
    for (const Room& room : rooms) {
        const std::uint64_t further =
            std::min(further_nodes, room.candidate->nodes - room.candidate->named);
        further_nodes -= further;
        sum += (room.candidate->named + further) * room.portion.*measure;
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

Portion capacity(const Appetite& appetite, const Shape& shape, const Rule& rule) {
    Portion most{0, 0};
    const Span shares = appetite.share_on(shape.hardware);
    for (std::uint64_t share = shares.least; share <= shares.most; ++share)
        if (const auto tasks = last_allowed(appetite.tasks_on_node(), [&](std::uint64_t count) {
                return appetite.fits(shape.hardware, {count, share}) && rule(shape, {count, share});
            }))
            most = {std::max(most.tasks, tasks), share};
    return most;
}

Reach reach(const Appetite& appetite, const Candidates& candidates, const Rule& rule) {
    std::vector<Room> rooms;
    std::uint64_t nodes = 0;
    for (const Candidate& candidate : candidates.shapes) {
        const Portion portion =
            candidate.nodes > 0 ? capacity(appetite, *candidate.shape, rule) : Portion{0, 0};
        if (portion.tasks == 0 && candidate.named > 0)
            return {};
        if (portion.tasks > 0) {
            rooms.push_back({&candidate, portion});
            nodes += candidate.nodes;
        }
    }
    const std::uint64_t further = beyond(appetite.nodes().most, candidates.named_nodes);
    Reach result{nodes >= appetite.nodes().least, total(rooms, &Portion::tasks, further)};
    result.suffices = result.has_nodes && result.tasks >= appetite.tasks() &&
                      total(rooms, &Portion::share, further) >= appetite.shared_devices();
    return result;
}

std::optional<SureChoice> sure_choice(const Appetite& appetite, const Candidates& candidates,
                                      const Rule& rule) {
    std::vector<Room> rooms;
    for (const Candidate& candidate : candidates.shapes)
        if (candidate.nodes > 0)
            rooms.push_back({&candidate, capacity(appetite, *candidate.shape, rule)});
    std::ranges::stable_sort(rooms, {}, [](const Room& room) { return room.portion.tasks; });

    SureChoice choice;
    for (auto smallest = rooms.begin(); smallest != rooms.end(); ++smallest) {
        std::uint64_t tasks = appetite.tasks();
        std::uint64_t open = 0;
        choice.nodes = 0;
        for (auto room = smallest; room != rooms.end() && smallest->portion.tasks > 0; ++room) {
            const std::uint64_t taken =
                std::min(room->candidate->nodes, divide_up(tasks, room->portion.tasks));
            tasks = beyond(tasks, taken * room->portion.tasks);
            choice.nodes += taken;
            open += room->candidate->nodes;
        }
        choice.nodes = std::max(choice.nodes, appetite.nodes().least);
        if (tasks == 0 && choice.nodes <= std::min(open, appetite.nodes().most))
            return choice;
        if (smallest->candidate->named > 0)
            break;
        choice.excluded.push_back(smallest->candidate->shape->hosts);
    }
    return std::nullopt;
}

} // namespace mortise
