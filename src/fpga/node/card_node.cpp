#include "fpga/node/card_node.hpp"

#include "site/site_file.hpp"

namespace mortise::fpga {

FpgaSettings settings_for(const Site& site, const std::string& node) {
    FpgaSettings settings = site.fpga;
    for (std::string* path : {&settings.root, &settings.spool, &settings.tools})
        for (auto place = path->find("%n"); place != std::string::npos; place = path->find("%n"))
            path->replace(place, 2, node);
    return settings;
}

CardNode::CardNode(const std::filesystem::path& file, const std::string& node,
                   Cancellation cancellation)
    : site_file(file), name(node), site(load_site(file)), settings(settings_for(site, node)),
      is_cancelled(std::move(cancellation)), tools(settings, is_cancelled) {
    const NodeGroup* group = site.find_group(node);
    if (group == nullptr)
        throw Error("{} has no node {}", site_file.string(), quote(node));
    cards = group->hardware.fpgas;
    // One that the site took from gres.conf has only its files.
    for (Fpga& card : cards)
        if (card.pci.empty() && !card.files.empty())
            for (const Card& present : read_cards(settings.root, settings.kinds))
                if (std::ranges::count(present.fpga.files, card.files.front()) > 0)
                    card.pci = present.fpga.pci;
}

Descriptor CardNode::lock(const CardSpool& spool, std::chrono::seconds patience) const {
    Descriptor held;
    wait_until(
        [&] {
            held = try_lock(spool.file(".json.lock"));
            if (!held)
                stop_if(is_cancelled);
            return static_cast<bool>(held);
        },
        patience);
    return held;
}

std::optional<Card> CardNode::find(const std::string& pci) const {
    const std::vector<Card> present = read_cards(settings.root, settings.kinds);
    const auto found =
        std::ranges::find(present, pci, [](const Card& card) { return card.fpga.pci; });
    if (found == present.end())
        return std::nullopt;
    // A command that goes by {index} could otherwise reach another job's card.
    const auto is_gone = [&](const Fpga& other) {
        return other.type == found->fpga.type &&
               std::ranges::none_of(present,
                                    [&](const Card& card) { return card.fpga.pci == other.pci; });
    };
    Card card = *found;
    if (card.driver == Driver::declared && std::ranges::any_of(cards, is_gone))
        card.fault = "has no certain number while another of its kind is gone";
    return card;
}

} // namespace mortise::fpga
