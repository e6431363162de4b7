// What a node tells the controller about its cards, and what others conclude from that.
#pragma once

#include "request/image_request.hpp"

#include <map>

namespace mortise::fpga {

/// Starts the reason of a node that was drained for its cards.
inline constexpr std::string_view drain_prefix = "mortise: ";

struct CardReport {
    Fpga card; ///< without its files
    /// Every user can read a report, so it then has neither the id nor the image.
    bool is_private = false;
    std::string loaded_id;     ///< as the card itself says
    std::string image;         ///< of the store; empty if none is known
    std::string digest;        ///< of what it holds
    std::string failed_digest; ///< of an image that it did not take
    std::uint64_t last_used = 0;
    std::optional<unsigned> temperature;
    unsigned loads = 0;
    unsigned skips = 0;
    std::string fault; ///< why it should get no work; empty if it is well

    [[nodiscard]] std::string shown_image() const { return is_private ? "(private)" : image; }
};

/// By Slurm's index.
using NodeReport = std::vector<CardReport>;

std::string encode(const NodeReport& report);
/// Empty for any text that is not a report.
NodeReport decode_report(std::string_view text);

/// Fills in the nodes that have one of the `digests` loaded, and those that could take it.
void find_nodes(ImageRequest& request, const std::vector<std::string>& digests,
                const std::map<std::string, NodeReport>& nodes);

/// The drain that a node should have: empty to leave it as it is, and "" for none.
/// A drain for any reason but Mortise's own is never touched.
std::optional<std::string> wanted_drain(const NodeReport& report, bool draining,
                                        const std::string& reason);

} // namespace mortise::fpga
