#include "budget/protocol/funding.hpp"

#include <algorithm>
#include <utility>

namespace mortise::budget {
namespace {

HeldBy hold_asked(HoldRequest request) {
    return request == HoldRequest::user_hold            ? HeldBy::user
           : request == HoldRequest::administrator_hold ? HeldBy::administrator
                                                        : HeldBy::nobody;
}

} // namespace

std::optional<HeldBy> apply_hold(HoldRequest request, Funding& funding, unsigned restarts,
                                 HeldBy now) {
    const bool is_stopped = funding.lacks_funds(restarts) && now != HeldBy::nobody;
    const auto unless_so = [&](HeldBy wanted) {
        return wanted == now ? std::nullopt : std::optional(wanted);
    };
    if (request == HoldRequest::stop_for_funds) {
        if (funding.waived_at == restarts) // the daemon's list is older than the release
            return std::nullopt;
        funding.unfunded_at = restarts;
        funding.own_hold = is_stopped ? funding.own_hold : now;
        return unless_so(HeldBy::administrator);
    }
    if (request == HoldRequest::release_with_funds) {
        funding.unfunded_at.reset();
        const HeldBy own = std::exchange(funding.own_hold, HeldBy::nobody);
        return is_stopped ? unless_so(own) : std::nullopt;
    }
    if (!is_stopped)
        return hold_asked(request);
    if (request == HoldRequest::operator_release && funding.own_hold == HeldBy::nobody) {
        funding.waived_at = std::exchange(funding.unfunded_at, std::nullopt);
        return HeldBy::nobody;
    }
    if (request != HoldRequest::release && request != HoldRequest::operator_release)
        funding.own_hold = std::max(funding.own_hold, hold_asked(request));
    else if (request == HoldRequest::operator_release || funding.own_hold == HeldBy::user)
        funding.own_hold = HeldBy::nobody;
    return std::nullopt;
}

} // namespace mortise::budget
