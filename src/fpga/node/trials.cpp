#include "fpga/node/trials.hpp"

namespace mortise::fpga {
namespace {

using namespace std::chrono_literals;

enum class Verdict { open, bad_card, bad_image };

/// A neighbour may be loading the same image at this moment.
constexpr std::chrono::seconds patience_with_neighbour = 5s;

bool takes(LockedCard& card, const Load& load) try {
    card.load(load);
    return true;
} catch (const CardFailure&) {
    return false;
}

std::vector<LockedCard> neighbours_of(LockedCard& card) {
    std::vector<LockedCard> neighbours;
    for (const Fpga& other : card.node().cards)
        if (other.pci != card.declared().pci && other.type == card.declared().type)
            neighbours.emplace_back(card.node(), other, patience_with_neighbour);
    return neighbours;
}

Verdict try_proven_image(LockedCard& card, const Load& failed,
                         const std::vector<std::string>& names) {
    const Store store = card.node().store();
    const Fpga present = card.look().fpga;
    for (const std::string& name : names)
        if (const auto build = name.empty() ? std::nullopt : store.build_for(name, present);
            build && build->digest != failed.build.digest)
            return takes(card, {*build, name}) ? Verdict::bad_image : Verdict::bad_card;
    return Verdict::open;
}

Verdict try_on(LockedCard& neighbour, const Load& failed) {
    const CardRecord& record = neighbour.record();
    if (!neighbour || record.job != 0 || !record.failed_load.image.empty())
        return Verdict::open;
    const Card state = neighbour.look();
    if (!neighbour.objection(state).empty() || fits(failed.build.image.target, state.fpga) != true)
        return Verdict::open;
    if (takes(neighbour, failed))
        return Verdict::bad_card;
    if (record.failure.empty()) {
        neighbour.drop_failed_load();
        neighbour.reset();
    }
    return Verdict::bad_image;
}

Verdict verdict_on(LockedCard& card, const Load& failed,
                   const LoadedElsewhere& is_loaded_elsewhere) {
    if (is_loaded_elsewhere(failed.build.digest))
        return Verdict::bad_card;
    std::vector<std::string> proven{card.node().settings.blank, card.record().proven};
    for (LockedCard& neighbour : neighbours_of(card)) {
        if (neighbour.record().digest == failed.build.digest)
            return Verdict::bad_card;
        proven.push_back(neighbour.record().proven);
    }
    Verdict verdict = try_proven_image(card, failed, proven);
    if (verdict == Verdict::open)
        for (LockedCard& neighbour : neighbours_of(card))
            if (verdict == Verdict::open)
                verdict = try_on(neighbour, failed);
    return verdict == Verdict::open && card.record().failed_load.hung ? Verdict::bad_card : verdict;
}

} // namespace

void judge(LockedCard& card, const LoadedElsewhere& is_loaded_elsewhere) {
    const CardRecord& record = card.record();
    if (record.failed_load.image.empty() || !record.failure.empty() || record.job != 0)
        return;
    const auto failed = card.failed_load();
    const std::string message = record.failed_load.message;
    const Verdict verdict =
        failed ? verdict_on(card, *failed, is_loaded_elsewhere) : Verdict::bad_image;
    if (verdict == Verdict::bad_card)
        card.take_out_of_service(message);
    else if (verdict == Verdict::bad_image)
        card.drop_failed_load();
}

void try_again(LockedCard& card) try {
    CardRecord& record = card.record();
    const std::uint64_t now = now_in_milliseconds();
    constexpr std::uint64_t longest_pause = std::chrono::milliseconds(1h).count();
    const std::uint64_t pause = std::min((record.tried_at - record.failed_at) / 4, longest_pause);
    if (record.failure.empty() || record.job != 0 || now - record.tried_at < pause)
        return;
    record.tried_at = now;
    card.save();
    card.reset();
    card.clear();
    if (const auto failed = card.failed_load())
        card.load(*failed);
    record.failure.clear();
    card.drop_failed_load();
} catch (const CardFailure&) {
    return; // it stays out of service, for its first reason
}

} // namespace mortise::fpga
