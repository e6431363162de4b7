// How each kind of card is read, loaded, reset and cleared. What these do is checked elsewhere.
#pragma once

#include "fpga/image/store.hpp"
#include "fpga/node/command_runner.hpp"

namespace mortise::fpga {

class VendorTools {
public:
    /// `settings` has the node's name filled in.
    VendorTools(const FpgaSettings& settings, Cancellation is_cancelled)
        : settings_(settings), runner_(settings, std::move(is_cancelled)) {}

    /// Adds to a declared card what its health command says, or why that says nothing.
    void ask_health(Card& card) const;

    void load(const Card& card, const Build& build) const;
    /// Resets the card's logic and clears its errors.
    void reset(const Card& card) const;
    [[nodiscard]] bool reset_unloads(const Card& card) const;
    /// Runs the site's command for the card's memory, if it has one.
    void clear(const Card& card) const;

    /// Null for a card of Intel's or AMD's drivers.
    [[nodiscard]] const CardKind* kind_of(const Card& card) const {
        return find_card_kind(settings_.kinds, card.fpga.type);
    }

private:
    void load_intel(const Card& card, const Build& build) const;
    void reset_intel(const Card& card) const;

    FpgaSettings settings_;
    CommandRunner runner_;
};

} // namespace mortise::fpga
