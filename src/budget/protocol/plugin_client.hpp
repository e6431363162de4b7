// The plugin's end of its socket to the daemon, for one thread.
#pragma once

#include "budget/protocol/plugin_protocol.hpp"
#include "os/posix.hpp"

namespace mortise::budget {

class PluginClient {
public:
    /// Empty unless the daemon answers within 50 ms. One that seems hung is not asked again until
    /// it has taken up the last question, so that a flood of submissions costs the controller
    /// nothing.
    std::optional<Verdict> ask(const std::filesystem::path& socket, const Question& question);

private:
    unsigned timeouts_in_a_row_ = 0;
    Descriptor unanswered_;
};

/// Admits the job only if none of its pools refuses.
Verdict verdict_without_daemon(const ShapeIndex& index, const PricedJob& priced);

} // namespace mortise::budget
