// Both hooks run under slurmctld's locks on partitions and on nodes, which covers reservations.
#include "slurm/compat/controller.h"

#include <src/common/slurm_xlator.h>

#include <src/common/node_conf.h>
#include <src/slurmctld/reservation.h>
#include <src/slurmctld/slurmctld.h>

bool compat_find_partition(const char* name, partition_info_t* partition) {
    const part_record_t* record = find_part_record((char*)name);
    if (record == NULL)
        return false;
    *partition = (partition_info_t){.name = record->name,
                                    .def_mem_per_cpu = record->def_mem_per_cpu,
                                    .max_mem_per_cpu = record->max_mem_per_cpu,
                                    .job_defaults_list = record->job_defaults_list,
                                    .max_share = record->max_share,
                                    .default_time = record->default_time,
                                    .max_time = record->max_time};
    return true;
}

static const slurmctld_resv_t* find_reservation(const char* name) {
    return name != NULL && *name != '\0' ? find_resv_name((char*)name) : NULL;
}

bool compat_reserves_cores(const char* reservation) {
    const slurmctld_resv_t* reserved = find_reservation(reservation);
    return reserved != NULL && reserved->core_bitmap != NULL &&
           (reserved->ctld_flags & RESV_CTLD_FULL_NODE) == 0 &&
           (reserved->flags & (RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES)) == 0;
}

const char* compat_implied_partition(const char* reservation) {
    const slurmctld_resv_t* reserved = find_reservation(reservation);
    const part_record_t* record =
        reserved != NULL && reserved->part_ptr != NULL ? reserved->part_ptr : default_part_loc;
    return record != NULL ? record->name : NULL;
}

bool compat_has_node(const char* name) {
    return find_node_record2((char*)name) != NULL; // its sibling logs an error for each miss
}

size_t compat_count_nodes(void) {
    size_t count = 0;
    for (int slot = 0; slot < node_record_count; ++slot) // a deleted node leaves a gap
        count += node_record_table_ptr[slot] != NULL;
    return count;
}
