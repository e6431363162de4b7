// The names that PBS gives to a cluster's jobs and queues.
#pragma once

#include "site/site.hpp"

namespace mortise::pbs {

struct JobId {
    std::uint32_t number = 0;
    bool is_array = false; ///< written with brackets
    std::optional<std::uint32_t> index;

    /// "42", "42[]" or "42[7]".
    [[nodiscard]] std::string text() const;
    /// "42" or "42_7".
    [[nodiscard]] std::string slurm_text() const;
    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the implied 0 for a pointer
    auto operator<=>(const JobId&) const = default;
};

/// A cluster is one server. Others are only names, from `pbs_name`, for some of its queues.
class Server {
public:
    Server(std::string name, const std::vector<Queue>& queues)
        : name_(std::move(name)), queues_(queues) {}

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] std::string full_id(const JobId& id) const { return id.text() + "." + name_; }

    /// "41", "42[7].head.example.org@head". Throws if it is malformed, or another server's.
    [[nodiscard]] JobId parse_id(std::string_view text) const;

    /// Those that "queue", "@server" or "queue@server" stands for, the default first. Throws if
    /// none.
    [[nodiscard]] std::vector<const Queue*> queues_at(std::string_view destination) const;

private:
    std::string name_;
    const std::vector<Queue>& queues_;
};

/// As TORQUE tells an operand of qstat from a destination.
bool looks_like_id(std::string_view text);

} // namespace mortise::pbs
