#include "slurm/hooks/partitions.hpp"

#include "slurm/common/partition_settings.hpp"
#include "slurm/compat/controller.h"
#include "slurm/compat/private_api.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {

std::string queues_of(const job_desc_msg_t& job) {
    return text_of(job.partition != nullptr ? job.partition
                                            : compat_implied_partition(job.reservation));
}

bool reserves_cores(const job_desc_msg_t& job) {
    return compat_reserves_cores(job.reservation);
}

QueueSettings live_settings(const std::string& queues) {
    std::vector<QueueSettings> known;
    for (const std::string_view name : split(queues, ","))
        if (partition_info_t partition{};
            std::ranges::count(known, name, &QueueSettings::name) == 0 &&
            compat_find_partition(std::string(name).c_str(), &partition))
            known.push_back(settings_of(partition));
    return settings_for(known, queues);
}

bool has_node(const std::string& name) {
    return compat_has_node(name.c_str());
}

std::size_t count_of_nodes() {
    return compat_count_nodes();
}

} // namespace mortise::slurm
