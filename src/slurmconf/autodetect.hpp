// On which nodes slurmd asks a driver for the GPUs.
#pragma once

#include "slurmconf/conf_file.hpp"

#include <unordered_map>
#include <unordered_set>

namespace mortise::slurmconf {

class AutoDetect {
public:
    /// `is_faked`: Slurm's fake_gpus.conf stands in for every node's driver.
    explicit AutoDetect(const std::vector<ConfLine>& gres_conf, bool is_faked = false);

    /// In lower case, such as "nvml". Empty if it is off.
    [[nodiscard]] std::string method_of(const std::string& node) const;
    /// Whether the GPUs that the node has are in the driver's order, and not in that of gres.conf.
    [[nodiscard]] bool orders_gpus_of(const std::string& node) const;

private:
    std::string for_all_;
    std::unordered_map<std::string, std::string> by_node_;
    bool lists_gpus_of_all_ = false;
    std::unordered_set<std::string> with_listed_gpus_;
    bool is_faked_;
};

/// The file may be missing.
AutoDetect read_autodetect(const std::filesystem::path& gres_conf);

} // namespace mortise::slurmconf
