// What a GRES plugin must know of slurmd's private records. Only these few have kept their layout
// from release to release; the job's record has not, and is left to the stock GPU plugin.
#pragma once

#include "slurm/compat/private_api.hpp"

#include <vector>

namespace mortise::slurm {

/// Slurm's list of the device files that task/cgroup fences.
class GresDevices {
public:
    /// In slurmd and slurmctld: reads the records of gres.conf. Returns each device's files, by
    /// Slurm's index; none outside slurmd.
    std::vector<std::vector<std::string>> configure(void* conf_list, void* load_record,
                                                    std::string_view name);

    /// From slurmd to slurmstepd, with a `note` of the plugin's own.
    void send(void* buffer, std::string note) const;
    std::string receive(void* buffer);

    [[nodiscard]] void* list() const { return list_; }

private:
    void build_list();

    std::string files_; ///< a line of comma-separated files for each device
    void* list_ = nullptr;
};

/// The record of a job's devices for its prolog and epilog.
void* build_prep_record(void* job_gres);
/// The devices in it on one of the job's nodes; null if there are none.
bitstr_t* devices_in_prep_record(const void* record, int node_index);

std::string get_variable(char** environment, std::string_view name);
/// An empty value removes it.
void set_variable(char*** environment, const char* name, const std::string& value);

} // namespace mortise::slurm
