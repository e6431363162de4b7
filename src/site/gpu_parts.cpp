#include "site/gpu_parts.hpp"

#include "util/strings.hpp"

namespace mortise {
namespace {

/// Zero for a type that is no MIG profile.
unsigned compute_slices(std::string_view type) {
    const std::size_t at = type.find("g.");
    const bool is_profile = at != std::string_view::npos && at > 0 && type[at - 1] >= '1' &&
                            type[at - 1] <= '7' && type.find("gb", at) != std::string_view::npos;
    return is_profile ? static_cast<unsigned>(type[at - 1] - '0') : 0;
}

} // namespace

double part_of_card(std::string_view type) {
    const unsigned slices = compute_slices(type);
    // An A30 has four, of 6 GB each, where the others have seven.
    const bool is_a30 = type.find(fmt::format("g.{}gb", 6 * slices)) != std::string_view::npos;
    return slices == 0 ? 1 : slices / (is_a30 ? 4.0 : 7.0);
}

std::vector<Gpu> whole_cards(const std::vector<Gpu>& gpus) {
    std::vector<Gpu> cards;
    std::vector<double> taken;
    for (const Gpu& gpu : gpus) {
        const double part = part_of_card(gpu.type);
        const auto holds = [&](std::size_t at) {
            return taken[at] + part < 1.01 && cards[at].pci == gpu.pci &&
                   cards[at].file == gpu.file && cards[at].socket == gpu.socket;
        };
        std::size_t card = 0;
        while (card < cards.size() && !holds(card))
            ++card;
        if (card == cards.size()) {
            cards.push_back(gpu);
            taken.push_back(0);
        }
        taken[card] += part;
    }
    return cards;
}

} // namespace mortise
