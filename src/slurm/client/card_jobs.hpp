// What a node does to a job whose cards are not ready. These need a Controller to exist.
#pragma once

#include "fpga/node/card_manager.hpp"

namespace mortise::slurm {

/// Slurm passes no signal to a step that is still being set up, so this asks the controller, once a
/// second.
fpga::Cancellation watch_for_end(std::uint32_t job_id);

/// Notes the failure for `mortise why`. Puts a batch job back in the queue if a card may be at
/// fault, and then returns true.
bool give_up_run(const fpga::CardManager& manager, std::uint32_t job_id, const std::string& note,
                 const fpga::CardFailure* failure);

} // namespace mortise::slurm
