// A node's GPUs and cards, from its Gres in slurm.conf and its lines in gres.conf.
#pragma once

#include "adopt/remarks.hpp"
#include "site/site.hpp"

#include <unordered_map>

namespace mortise::adopt {

class SlurmDevices {
public:
    SlurmDevices(const std::vector<ConfLine>& gres_conf, Remarks& remarks);

    /// `gres` is like "gpu:k40:2,mps:200", or with sockets as slurmctld adds them: "gpu:2(S:0-1)".
    void add_to(Hardware& hardware, const std::string& node, const Setting& gres) const;

private:
    Remarks* remarks_;
    std::vector<const ConfLine*> for_all_;
    std::unordered_map<std::string, std::vector<const ConfLine*>> by_node_;
};

} // namespace mortise::adopt
