#include "request/image_fit.hpp"

#include "request/node_demand.hpp"
#include "util/arithmetic.hpp"

#include <algorithm>

namespace mortise {

std::vector<Gres> cards_asked_for(const Request& request) {
    std::vector<Gres> asked = demand_on(request, or_one(request.min_nodes)).gres;
    std::erase_if(asked, [](const Gres& gres) { return gres.name != "fpga"; });
    return asked;
}

std::vector<Fpga> possible_cards(const Hardware& hardware, const Request& request) {
    const std::vector<Gres> asked = cards_asked_for(request);
    std::vector<Fpga> cards = hardware.fpgas;
    if (!asked.empty() && request.whole_nodes.empty())
        std::erase_if(cards, [&](const Fpga& card) {
            return std::ranges::none_of(
                asked, [&](const Gres& gres) { return gres.accepts_type(card.type); });
        });
    return cards;
}

bool may_fit(const ImageRequest& image, const Fpga& card) {
    return image.targets.empty() ||
           std::ranges::any_of(image.targets, [&](const ImageTarget& target) {
               return fits(target, card) != false;
           });
}

bool can_load(const Hardware& hardware, const Request& request) {
    const std::vector<Fpga> cards = possible_cards(hardware, request);
    return !cards.empty() && std::ranges::all_of(cards, [&](const Fpga& card) {
        return may_fit(*request.image, card);
    });
}

} // namespace mortise
