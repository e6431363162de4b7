// One card, which nothing else changes meanwhile. Each change is read back from the card, and is in
// its record before it begins, since one that fails leaves the card in any state.
#pragma once

#include "fpga/node/card_failure.hpp"
#include "fpga/node/card_node.hpp"
#include "fpga/node/card_record.hpp"

namespace mortise::fpga {

/// An image as somebody named it.
struct Load {
    Build build;
    std::string image;           ///< a name in the store, or a user's file
    std::uint32_t uid = no_user; ///< whose file
};

class LockedCard {
public:
    /// Is false if somebody else holds the lock for longer than `patience`. Then it is only read.
    LockedCard(const CardNode& node, Fpga declared, std::chrono::seconds patience);
    explicit operator bool() const { return static_cast<bool>(lock_); }

    [[nodiscard]] const CardNode& node() const { return *node_; }
    [[nodiscard]] const Fpga& declared() const { return declared_; }
    [[nodiscard]] const CardSpool& spool() const { return spool_; }
    [[nodiscard]] CardRecord& record() { return record_; }
    void save() const { spool_.keep(record_); }

    /// Its state now. One that is gone has that fault.
    Card look();
    /// The same, but throws CardFailure if it has a fault.
    Card read();
    /// Why it should get no new job; empty if it is well.
    std::string objection(const Card& card);
    [[nodiscard]] bool users_can_program(const Card& card) const;

    /// These throw CardFailure. The card is then out of service, unless the image may be at fault.
    void load(const Load& load);
    void reset();
    void clear();

    /// Its last user may have left anything under the same id, if users can program it.
    void forget_image(const Card& card);
    void take_out_of_service(const std::string& reason);

    /// Empty if there is none, or an administrator has removed the copy.
    [[nodiscard]] std::optional<Load> failed_load() const;
    void drop_failed_load();

private:
    void write(const Load& load);
    void check_loaded(const Load& load, const Card& card) const;
    void keep_failed_load(const Load& load, const CardFailure& failure);
    [[nodiscard]] Card present_card() const;

    const CardNode* node_;
    Fpga declared_;
    CardSpool spool_;
    Descriptor lock_;
    CardRecord record_;
};

} // namespace mortise::fpga
