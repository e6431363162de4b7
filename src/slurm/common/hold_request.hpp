// A hold or a release, in a field that no update applies. The daemon asks so, and the plugin keeps
// a user's request there, since Slurm hands it the same update for each member of an array.
#pragma once

#include "budget/protocol/funding.hpp"
#include "slurm/compat/release.hpp"

namespace mortise::slurm {

inline void set_hold_request(job_desc_msg_t& update, budget::HoldRequest request) {
    update.other_port = static_cast<std::uint16_t>(request);
}

inline std::optional<budget::HoldRequest> hold_request_in(const job_desc_msg_t& update) {
    const auto request = static_cast<budget::HoldRequest>(update.other_port);
    return request >= budget::HoldRequest::user_hold &&
                   request <= budget::HoldRequest::release_with_funds
               ? std::optional(request)
               : std::nullopt;
}

} // namespace mortise::slurm
