// A node's report on its cards travels in the node's Extra field, which every client can read.
#pragma once

#include "fpga/node/card_manager.hpp"
#include "slurm/client/controller.hpp"

namespace mortise::slurm {

/// Sends the report if it has changed, and drains or restores the node to match.
void publish_cards(const Controller& controller, const fpga::CardManager& manager,
                   const std::string& node);

/// The reports of the nodes that take jobs.
std::map<std::string, fpga::NodeReport> working_cards(const Controller& controller);

/// Reads a named image or a user's file, and finds the nodes that suit it.
ImageRequest describe_image(const std::string& value, const std::filesystem::path& site_file);

} // namespace mortise::slurm
