// A job's id as people type it: "12", "12_3", "12_[4-9]", "12+1", "12.head" or "12[3].head".
#pragma once

#include "request/array_indices.hpp"
#include "status/job.hpp"

namespace mortise::status {

class JobName {
public:
    /// Empty if it is none.
    static std::optional<JobName> parse(std::string_view text);

    /// An array's own id names each of its records, and a range those of its members.
    [[nodiscard]] bool names(const Job& job) const;
    [[nodiscard]] std::uint64_t id() const { return id_; }

private:
    std::uint64_t id_ = 0;
    std::optional<std::uint64_t> component_;
    std::optional<ArrayIndices> members_;
};

} // namespace mortise::status
