#include "slurm/common/partition_settings.hpp"

#include "slurm/common/job_fields.hpp"

namespace mortise::slurm {
namespace {

MemoryAmount amount_of(std::uint64_t own, std::uint64_t of_cluster) {
    return memory_amount(own != 0 ? own : of_cluster);
}

/// Empty if the list does not set it, which differs from a zero.
std::optional<std::uint64_t> default_in(auto* list, std::uint16_t type) {
    if (list == nullptr)
        return std::nullopt;
    std::optional<std::uint64_t> value;
    auto* iterator = slurm_list_iterator_create(list);
    while (const auto* entry = static_cast<const job_defaults_t*>(slurm_list_next(iterator)))
        if (entry->type == type)
            value = entry->value;
    slurm_list_iterator_destroy(iterator);
    return value;
}

} // namespace

QueueSettings settings_of(const partition_info_t& partition) {
    const slurm_conf_t& conf = *compat_conf();
    const auto per_gpu = [&](std::uint16_t type) {
        return default_in(partition.job_defaults_list, type)
            .value_or(default_in(conf.job_defaults_list, type).value_or(0));
    };
    return {.name = text_of(partition.name),
            .default_memory = amount_of(partition.def_mem_per_cpu, conf.def_mem_per_cpu),
            .max_memory = amount_of(partition.max_mem_per_cpu, conf.max_mem_per_cpu),
            .memory_per_gpu = per_gpu(JOB_DEF_MEM_PER_GPU),
            .cpus_per_gpu = per_gpu(JOB_DEF_CPU_PER_GPU),
            .one_task_per_core = (conf.select_type_param & one_task_per_core) != 0,
            .exclusive = partition.max_share == 0 || text_of(conf.select_type) == "select/linear",
            .default_minutes =
                partition.default_time == NO_VAL ? 0 : minutes_of(partition.default_time),
            .max_minutes = given(partition.max_time),
            .limits_gpu_cpus = release_at_least(23, 2),
            .spreads_added_cpus = release_at_least(24, 11)};
}

} // namespace mortise::slurm
