// What a node tells the controller about its cards, and what others conclude from that.
#pragma once

#include "request/image_request.hpp"

#include <map>

namespace mortise::fpga {

struct CardReport {
    Fpga card;             ///< without its files
    std::string loaded_id; ///< as the card itself says
    std::string image;     ///< the name or file that Mortise knows it to hold; empty if none
    std::string digest;    ///< of that image
    std::uint64_t last_used = 0;
    std::optional<unsigned> temperature;
    unsigned loads = 0;
    unsigned skips = 0;
    std::string fault; ///< why it should get no work; empty if it is well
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
