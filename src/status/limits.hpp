// The limits of Slurm's QOSes and associations, and which of them a reason of Slurm's means.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mortise::status {

struct Limit {
    std::string name;     ///< sacctmgr's: "GrpTRES", "MaxJobsPerUser"
    std::string resource; ///< "cpu", "gres/gpu"; empty for a count of jobs or a time
    std::uint64_t value = 0;
    std::optional<std::uint64_t> used;
};

struct Association {
    std::uint32_t id = 0;
    std::uint32_t parent = 0;
    std::string account;
    std::string user;  ///< empty for the account's own
    std::string queue; ///< empty for any
    bool is_default = false;
    std::string default_qos;
    std::vector<Limit> limits;
};

/// As far as they bear on one user.
struct Limits {
    std::vector<Association> associations;
    std::vector<std::pair<std::string, std::vector<Limit>>> qoses;
};

/// What is empty is the user's default.
struct Limited {
    std::string account;
    std::string queue;
    std::string qos;
    std::string qos_of_queue; ///< whose limits come before those of the job's own
};

struct LimitMet {
    std::string text;    ///< "account astro has GrpJobs=4 (4 in use)"
    std::string account; ///< whose limit it is; empty for a QOS's
    std::string qos;
    bool is_of_user = false;
};

/// The limit behind a reason such as "AssocGrpCpuLimit". Empty if the caller may not see it.
std::optional<LimitMet> limit_behind(std::string_view reason, const Limits& limits,
                                     const Limited& job);

/// The account, and all that are below it.
std::set<std::string> accounts_under(const Limits& limits, const std::string& account);

/// False if the user has associations with that account, but none for the queue.
bool may_use_queue(const Limits& limits, const std::string& account, const std::string& queue);

} // namespace mortise::status
