// What all work on a node's cards starts from.
#pragma once

#include "fpga/node/card_record.hpp"
#include "fpga/node/vendor_tools.hpp"

namespace mortise::fpga {

struct CardNode {
    CardNode(const std::filesystem::path& file, const std::string& node,
             Cancellation cancellation = {});

    /// As sysfs shows it; empty if it is gone.
    [[nodiscard]] std::optional<Card> find(const std::string& pci) const;
    /// Empty if somebody else holds it for longer than `patience`.
    [[nodiscard]] Descriptor lock(const CardSpool& spool, std::chrono::seconds patience) const;
    /// Reads its format file, which a step without an image should not wait for.
    [[nodiscard]] Store store() const { return {site, site_file}; }

    std::filesystem::path site_file;
    std::string name;
    Site site;
    std::vector<Fpga> cards; ///< as the site file gives them
    FpgaSettings settings;
    Cancellation is_cancelled;
    VendorTools tools;
};

/// The settings with "%n" replaced.
FpgaSettings settings_for(const Site& site, const std::string& node);

} // namespace mortise::fpga
