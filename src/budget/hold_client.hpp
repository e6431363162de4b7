// The plugin's end of the hold socket. It runs under the controller's locks.
#pragma once

#include "budget/messages.hpp"

namespace mortise::budget {

class HoldClient {
public:
    /// Empty unless the daemon answers within 50 ms. While it seems hung, it is asked only once a
    /// second, so that a flood of submissions does not keep the controller waiting.
    std::optional<Verdict> ask(const std::filesystem::path& socket, const Question& question);

private:
    unsigned timeouts_in_a_row_ = 0;
    std::chrono::steady_clock::time_point next_try_;
};

/// Admits the job only if none of its pools refuses.
Verdict verdict_without_daemon(const ShapeIndex& index, const Order& order);

} // namespace mortise::budget
