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
};

struct Snapshot {
    Time now = 0;
    std::vector<NodeStatus> nodes;
    std::vector<Job> jobs;
    std::vector<QueueSettings> queues;
    std::vector<Reservation> reservations;
    bool hides_jobs = false; ///< PrivateData may have left out those of other users
    bool hides_nodes = false;
    bool hides_reservations = false;
    SelectQuirks quirks;
};

} // namespace mortise::status
