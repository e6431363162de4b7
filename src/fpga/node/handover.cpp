#include "fpga/node/handover.hpp"

namespace mortise::fpga {
namespace {

std::optional<Load> first_that_fits(const Store& store, const std::vector<std::string>& names,
                                    const Card& card) {
    for (const std::string& name : names)
        if (const auto build = name.empty() ? std::nullopt : store.build_for(name, card.fpga))
            return Load{*build, name};
    return std::nullopt;
}

/// `former` is the image of the store that the card is meant to hold, if any.
void remove_design(LockedCard& card, const std::string& former) {
    const CardNode& node = card.node();
    const Card state = card.read();
    const Store store = node.store();
    auto cover = first_that_fits(store, {former}, state);
    if (!cover && node.tools.reset_unloads(state)) {
        card.reset();
        return;
    }
    if (!cover)
        cover = first_that_fits(store, {node.settings.blank, card.record().proven}, state);
    if (!cover)
        cover = first_that_fits(store, store.names(), state);
    if (!cover)
        throw Error("card {} may hold another user's design, and cannot be unloaded: name an image "
                    "with --fpga-image, or ask an administrator for a blank one for shell {}",
                    state.fpga.pci, state.fpga.shell.text());
    card.load(*cover);
}

} // namespace

void admit(LockedCard& card, std::uint32_t job) {
    CardRecord& record = card.record();
    if (record.job != 0 && record.job != job) // its epilog is late, or never ran
        release(card);
    const Card state = card.look();
    if (const std::string objection = card.objection(state); !objection.empty())
        throw CardFailure("card {} {}", state.fpga.pci, objection);
    record.job = job;
    card.save();
    if (state.has_errors)
        card.reset();
}

void hand_over(LockedCard& card, std::uint32_t uid, bool will_load) {
    CardRecord& record = card.record();
    const bool changes_hands = record.uid != uid && record.uid != no_user;
    const std::string former = names_a_file(record.image) ? "" : record.image;
    if (changes_hands)
        if (const Card state = card.read(); card.users_can_program(state))
            card.forget_image(state);
    if (record.owner != no_user && record.owner != uid && !will_load)
        remove_design(card, former);
    if (changes_hands)
        card.clear();
    record.uid = uid;
    card.save();
}

void release(LockedCard& card) {
    CardRecord& record = card.record();
    const Card state = card.look();
    const bool had_started = std::exchange(record.has_started, false);
    const bool has_changed = state.loaded_id != record.loaded_id;
    // A job without a step may have reached the card by ssh.
    if (had_started ? has_changed : card.users_can_program(state) && record.owner == no_user)
        record.add_owner(record.uid);
    if (has_changed || state.has_errors || (!had_started && card.users_can_program(state)))
        record.forget_image();
    record.job = 0;
    record.last_used = now_in_milliseconds();
    card.save();
    if (!record.failure.empty() ||
        (!state.fault.empty() && !had_started && record.failed_load.image.empty()))
        return;
    // Where the only reset would unload a sound image, the driver cleans up after a job.
    if (!card.node().tools.reset_unloads(state) || record.digest.empty())
        card.reset();
}

} // namespace mortise::fpga
