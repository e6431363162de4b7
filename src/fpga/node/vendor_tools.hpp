// Loading and resetting cards with their vendors' programs: no shell, and always a deadline.
#pragma once

#include "fpga/image/image.hpp"
#include "hardware/cards.hpp"

namespace mortise::fpga {

class VendorTools {
public:
    /// `settings` has the node's name filled in.
    explicit VendorTools(FpgaSettings settings) : settings_(std::move(settings)) {}

    /// `is_only_card` says that the node has no other card of that vendor.
    void load(const Card& card, const std::filesystem::path& file, Format format,
              bool is_only_card) const;

    /// Resets the card's logic and clears its errors. An Intel card keeps its image.
    void reset(const Card& card) const;

private:
    /// The first of the `names` that is installed.
    [[nodiscard]] std::string find(std::initializer_list<const char*> names) const;
    void run(const Card& card, std::vector<std::string> command) const;

    FpgaSettings settings_;
};

} // namespace mortise::fpga
