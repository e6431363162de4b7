// What Mortise keeps with a job, in its AdminComment: users cannot change that, and it reaches
// slurmdbd. docs/internals.md has the format.
#pragma once

#include "budget/protocol/funding.hpp"
#include "submit/plan_job.hpp"

namespace mortise {

/// Written as the job is submitted, and when an update plans it anew.
struct Submitted {
    /// As its user made it. Empty if no policy applied, or if it was too long to keep.
    std::optional<Request> request;
    Layout layout; ///< without its exclusions, which Slurm has among the job's own
    /// The budgets keep it off these, where it would draw on a spent pool.
    std::string unfunded_nodes;
};

/// Why a node could not give one of the job's runs its image.
struct ImageFailure {
    unsigned restarts = 0;
    std::string text;
};

struct JobRecord {
    Submitted submitted;
    budget::Funding funding;
    std::optional<ImageFailure> failure;
    bool has_fixed_priority = false; ///< an operator has set it
};

/// These are quicker than reading the whole record.
budget::Funding read_funding(std::string comment);
bool has_fixed_priority(std::string_view comment);

/// A part that is missing or cannot be read has its default.
JobRecord read_record(std::string comment);

/// In place of the comment's present record. What others wrote there stays.
std::string with_record(std::string comment, const JobRecord& record);

/// An administrator's `new_comment`, with what the job got at its submission, and its funding.
std::string keeping_submission(std::string new_comment, const JobRecord& record);

} // namespace mortise
