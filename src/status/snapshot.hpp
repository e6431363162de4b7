// What slurmctld says of a cluster, as far as the caller may see it.
#pragma once

#include "request/queue_settings.hpp"
#include "request/select_quirks.hpp"
#include "status/job.hpp"
#include "status/node_status.hpp"

namespace mortise::status {

struct Reservation {
    std::string name;
    std::string nodes;
    Time start = 0;
    Time end = 0;
    std::map<std::string, std::uint64_t> cores; ///< by node, if it has only some of them
};

/// Which jobs a partition takes. Names are in lower case.
struct QueueRules {
    /// Comma lists. None that are allowed means all.
    struct Admitted {
        std::string allowed;
        std::string denied;
    };

    std::string name;
    bool is_for_all = true; ///< up, and neither hidden nor for some groups or reservations
    Admitted accounts;
    Admitted qoses;
    std::string qos; ///< whose limits hold for all its jobs
    std::uint64_t min_nodes = 0;
    std::uint64_t max_nodes = UINT32_MAX;
    unsigned tier = 0;
    bool is_preemptible = false;
};

/// Null if the queue is unknown.
inline const QueueRules* rules_for(const std::vector<QueueRules>& rules, std::string_view queues) {
    const auto found =
        std::ranges::find(rules, queues.substr(0, queues.find(',')), &QueueRules::name);
    return found == rules.end() ? nullptr : &*found;
}

struct Snapshot {
    Time now = 0;
    std::vector<NodeStatus> nodes;
    std::vector<Job> jobs;
    std::vector<QueueSettings> queues;
    std::vector<QueueRules> rules;
    std::vector<Reservation> reservations;
    bool hides_jobs = false; ///< PrivateData may have left out those of other users
    bool hides_nodes = false;
    bool hides_reservations = false;
    SelectQuirks quirks;
    std::string_view gres_prefix = "gres/"; ///< as this release spells a TRES
};

} // namespace mortise::status
