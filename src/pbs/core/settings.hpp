// What qsub and qalter ask of Slurm, besides nodes.
#pragma once

#include "pbs/core/attributes.hpp"
#include "pbs/core/resources.hpp"
#include "site/site.hpp"

namespace mortise::pbs {

enum class Hold { none, user, system };

/// What is absent stays as it is.
struct Settings {
    std::optional<std::string> name;
    std::optional<std::string> queue;
    std::optional<std::string> account;
    std::optional<std::string> qos;
    std::optional<std::string> reservation;
    std::optional<std::string> dependency; ///< in Slurm's syntax
    std::optional<std::string> comment;
    std::optional<std::string> mail_points; ///< letters of "abef"
    std::optional<std::string> mail_users;
    std::optional<std::string> array; ///< "1-9%2" for a new job, or "2" to change that limit
    std::optional<std::time_t> start_time;
    std::optional<std::chrono::minutes> time_limit;
    std::optional<int> priority;
    std::optional<bool> rerunnable;
    std::optional<bool> fault_tolerant;
    std::optional<Hold> hold;
    std::optional<std::string> licenses; ///< in Slurm's syntax
};

/// Those that the attributes give without any word from the server.
Settings settings_of(const Attributes& attributes);

/// Slurm, unless told otherwise, would keep such a job waiting for ever.
void check_walltime(std::chrono::seconds walltime, const Queue& queue);

} // namespace mortise::pbs
