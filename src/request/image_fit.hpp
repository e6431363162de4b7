// Which of a node's cards a job could get, and whether its image fits them.
#pragma once

#include "request/request.hpp"

namespace mortise {

std::vector<Gres> cards_asked_for(const Request& request);

/// A whole node comes with all of its cards.
std::vector<Fpga> possible_cards(const Hardware& hardware, const Request& request);

/// False only if the card is known to have the wrong shell.
bool may_fit(const ImageRequest& image, const Fpga& card);

/// Whether the node has cards for the job, and no card that Slurm could give it is known to have
/// the wrong shell.
bool can_load(const Hardware& hardware, const Request& request);

} // namespace mortise
