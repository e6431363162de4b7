// A node's care of its cards: before a step, after a job, and over time. It runs as root.
#pragma once

#include "fpga/image/staging.hpp"
#include "fpga/node/trials.hpp"
#include "fpga/placement/report.hpp"

namespace mortise::fpga {

struct Step {
    std::uint32_t job = 0;
    User user;
    std::vector<std::string> cards; ///< PCI addresses, from Slurm's allocation
    std::string image;              ///< a name, an absolute path, or empty; the user's word
    bool names_image = false;       ///< itself, where otherwise it has its job's
    bool is_script = false;         ///< a batch script or salloc's shell, whose steps may reprogram
};

struct Prepared {
    bool has_news = false;
    std::vector<Descriptor> in_use; ///< no other step reprograms the cards while these are open
};

class CardManager {
public:
    CardManager(const std::filesystem::path& site_file, const std::string& node,
                Cancellation is_cancelled = {})
        : node_(site_file, node, std::move(is_cancelled)) {}

    [[nodiscard]] const CardNode& node() const { return node_; }

    /// Makes the step's cards hold its image, or throws: CardFailure where a card may be at fault.
    [[nodiscard]] Prepared prepare(const Step& step) const;
    /// Makes a job's cards safe for its user before any step.
    void claim(const Step& job) const;
    /// A card that cannot be reset leaves service.
    void release(const Step& job, const LoadedElsewhere& is_loaded_elsewhere) const;
    /// Tries the cards that have failed. Returns whether there were any.
    [[nodiscard]] bool try_failed_cards(const LoadedElsewhere& is_loaded_elsewhere) const;

    /// For whoever examines the cards and publishes the result.
    [[nodiscard]] Descriptor lock_report() const;
    /// The state of each card that the site file gives this node.
    [[nodiscard]] NodeReport examine() const;

private:
    [[nodiscard]] std::vector<Fpga> cards_of(const Step& step) const;
    [[nodiscard]] std::vector<LockedCard> lock_cards(const Step& step) const;

    CardNode node_;
};

} // namespace mortise::fpga
