#include "fpga/placement/steering.hpp"

#include "request/image_fit.hpp"
#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise {
namespace {

[[noreturn]] void refuse(const Request& request, const std::vector<Fpga>& cards) {
    const ImageRequest& image = *request.image;
    if (cards.empty())
        throw Error("no node open to this job has such a card for image {}: see `mortise fpga`",
                    quote(image.label));
    std::set<std::string> built;
    std::set<std::string> present;
    for (const ImageTarget& target : image.targets)
        built.insert(target.shell.text());
    for (const Fpga& card : cards) {
        if (may_fit(image, card))
            throw Error("image {} fits only some of a node's cards: ask for --gres=fpga:{}:N",
                        quote(image.label), card.type);
        present.insert(fmt::format("{} on {}", card.shell.text(), card.type));
    }
    throw Error(
        "image {} is built for shell {}, but the job's cards have {}: rebuild it for theirs",
        quote(image.label), fmt::join(built, " or "), fmt::join(present, " and "));
}

} // namespace

std::string nodes_with_wrong_shell(const ShapeIndex& index, const Request& request) {
    const auto queues = index.queues(request.queues);
    const bool whole_nodes =
        !request.whole_nodes.empty() || std::ranges::all_of(queues, [](const Queue* queue) {
            return queue != nullptr && queue->share == Share::nodes;
        });
    if (!whole_nodes && cards_asked_for(request).empty())
        throw Error("image {} needs a card to be loaded on: add --gres=fpga:1",
                    quote(request.image->label));

    Request without_image = request;
    without_image.image.reset();
    std::vector<std::string_view> wrong;
    std::vector<Fpga> cards;
    bool any_fits = false;
    for (const Candidate& candidate : index.candidates(without_image).shapes) {
        const Hardware& hardware = candidate.shape->hardware;
        if (can_load(hardware, request)) {
            any_fits = any_fits || candidate.nodes > 0;
            continue;
        }
        const std::vector<Fpga> possible = possible_cards(hardware, request);
        if (candidate.essential)
            refuse(request, possible);
        wrong.push_back(candidate.shape->hosts);
        if (candidate.nodes > 0)
            cards.insert(cards.end(), possible.begin(), possible.end());
    }
    if (!any_fits)
        refuse(request, cards);
    return joined(wrong, ",");
}

std::vector<const Shape*> shapes_that_hold(const ShapeIndex& index, const Request& request) {
    const NodeDemand demand = demand_on(request, 1);
    std::vector<const Shape*> shapes;
    for (const Candidate& candidate : index.candidates(request).shapes)
        if (const Hardware& hardware = candidate.shape->hardware;
            candidate.nodes > 0 && blocks_hold(hardware, block_count(hardware), request, demand))
            shapes.push_back(candidate.shape);
    return shapes;
}

std::vector<std::string> Steering::choose(const ShapeIndex& index, const Request& request,
                                          const std::vector<const Shape*>& able,
                                          std::uint64_t now) {
    const ImageRequest& image = *request.image;
    const std::set<std::string> excluded = distinct_hosts(request.excluded_nodes);
    const auto is_open = [&](const std::string& node) {
        return std::ranges::count(able, index.shape_of(node)) > 0 && !excluded.contains(node);
    };

    std::vector<std::string> chosen;
    std::ranges::copy_if(image.loaded_on, std::back_inserter(chosen), is_open);
    std::vector<SpareNode> spare = image.spare;
    std::erase_if(spare, [&](const SpareNode& node) { return !is_open(node.name); });
    const std::scoped_lock lock(mutex_);
    if (chosen.empty() && !spare.empty()) {
        // First a node that awaits this image, then one that awaits none, then the longest waiting.
        const auto rank = [&](const SpareNode& node) -> std::uint64_t {
            const auto promise = promises_.find(node.name);
            if (promise == promises_.end() || promise->second.made < node.last_used)
                return 1;
            return promise->second.digest == image.digest ? 0 : 1 + promise->second.made;
        };
        chosen.push_back(std::ranges::min(spare, {}, rank).name);
    }
    if (!chosen.empty())
        promises_[chosen.front()] = {image.digest, now};
    return chosen;
}

} // namespace mortise
