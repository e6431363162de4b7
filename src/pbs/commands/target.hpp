// The job, or the members of an array, that one operand of a command names.
#pragma once

#include "pbs/commands/context.hpp"
#include "pbs/core/settings.hpp"

namespace mortise::pbs::commands {

struct Target {
    /// `range` is the value of -t, or empty. Throws if the job is unknown.
    Target(const Context& context, const std::string& operand, std::string_view range = "");

    pbs::JobId id;
    std::string slurm_id;
    std::vector<pbs::Job> records; ///< of the whole array, whatever the range

    /// The records in one of these states. Throws if there is none.
    [[nodiscard]] std::vector<pbs::Job> in_state(std::string_view states) const;

    /// `letters` as for qhold -h.
    void hold(std::string_view letters) const;
    void release(std::string_view letters) const;
};

inline constexpr std::string_view waiting_states = "QHW";
inline constexpr std::string_view living_states = "QHWRS";

/// The value of -t; empty if it was not given.
std::string array_range(const pbs::Arguments& arguments);

} // namespace mortise::pbs::commands
