// A node as slurmctld lists it.
#pragma once

#include "request/gres.hpp"

namespace mortise::status {

/// What jobs hold of a node's GRES.
struct GresInUse {
    std::vector<Gres> counts;      ///< without zeros
    std::vector<DeviceId> devices; ///< with the GPUs of which shards are held
    std::vector<Gres> sharded;     ///< those GPUs, as counts
};

/// The API gives it only as text, in which releases differ:
/// "gpu:k40:2(IDX:0,2),fpga:(null):0(IDX:N/A),keep_mem:100,keep_turn(CNT:1)". Shards are
/// "shard:3(IDX:0)", or from 23.02 "shard:3(3/8,0/8)".
GresInUse parse_gres_in_use(std::string_view text);

struct NodeStatus {
    std::string name;
    std::string state; ///< "idle", "mixed", "allocated", "draining", "drained", "down", "unknown"
    std::string reason;
    std::string extra; ///< free text, in which a node reports on its cards
    unsigned cores = 0;
    unsigned cpus_held = 0;
    Mebibytes memory_held = 0;
    GresInUse gres_held;
    bool registered = false; ///< its slurmd has reported to this controller
    bool draining = false;
    bool in_maintenance = false;

    [[nodiscard]] bool takes_jobs() const {
        return state == "idle" || state == "mixed" || state == "allocated";
    }
};

} // namespace mortise::status
