// A node's care of its cards: before a step, after a job, and over time. It runs as root.
#pragma once

#include "fpga/image/staging.hpp"
#include "fpga/image/store.hpp"
#include "fpga/node/loaded_image.hpp"
#include "fpga/node/vendor_tools.hpp"
#include "fpga/placement/report.hpp"

namespace mortise::fpga {

struct Step {
    std::uint32_t job = 0;
    User user;
    std::vector<std::string> cards; ///< PCI addresses, from Slurm's allocation
    std::string image;              ///< a name, an absolute path, or empty; the user's word
};

class CardManager {
public:
    CardManager(const std::filesystem::path& site_file, const std::string& node);

    /// Makes the step's cards hold its image. Returns whether there is anything new to report.
    [[nodiscard]] bool prepare(const Step& step) const;

    /// Resets a card and clears its errors, once its job has ended.
    void release(std::uint32_t job, const std::string& pci) const;

    [[nodiscard]] bool has_cards() const { return !declared_.empty(); }
    /// For whoever examines the cards and publishes the result.
    [[nodiscard]] Descriptor lock_report() const;

    /// The state of each card that the site file gives this node.
    [[nodiscard]] NodeReport examine() const;

private:
    [[nodiscard]] std::optional<Card> find_card(const std::string& pci) const;
    [[nodiscard]] Card require_card(const std::string& pci) const;
    [[nodiscard]] bool still_holds(const Card& card, const LoadedImage& memory,
                                   const User& user) const;
    void provide(const Card& card, const std::vector<Build>& builds, const Step& step) const;
    [[nodiscard]] CardReport examine(Fpga declared, const std::vector<Card>& present) const;

    std::filesystem::path site_file_;
    Site site_;
    std::vector<Fpga> declared_;
    FpgaSettings settings_;
};

/// The settings with "%n" replaced.
FpgaSettings settings_for(const Site& site, const std::string& node);

} // namespace mortise::fpga
