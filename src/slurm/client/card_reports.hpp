// A node's report on its cards travels in the node's Extra field, which every client can read.
#pragma once

#include "fpga/node/card_manager.hpp"
#include "slurm/client/controller.hpp"

namespace mortise::slurm {

/// Sends the report if it has changed, and drains or restores the node to match.
void publish_cards(const Controller& controller, const fpga::CardManager& manager);

/// The reports of the nodes that take jobs.
std::map<std::string, fpga::NodeReport> working_cards(const Controller& controller);

/// Asks the controller each time. False if that does not answer.
bool is_loaded_somewhere(const std::string& digest);

/// For a value that the store has anchored. It reads the image, and finds the nodes that suit it.
ImageRequest describe_image(const std::string& value, const Site& site, const fpga::Store& store);

} // namespace mortise::slurm
