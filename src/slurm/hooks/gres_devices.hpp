// What a GRES plugin keeps for Slurm, and the environments that Slurm has it fill.
#pragma once

#include <string>
#include <vector>

namespace mortise::slurm {

/// Slurm's list of the device files that task/cgroup fences. It has no lock of its own.
class GresDevices {
public:
    /// Reads the records of gres.conf. Returns each device's files, by Slurm's index. Outside
    /// slurmd there are none, and no file is touched.
    std::vector<std::vector<std::string>> configure(void* conf_list, void* load_record,
                                                    const char* name);

    /// From slurmd to slurmstepd, with a `note` of the plugin's own.
    void send(void* buffer, const std::string& note) const;
    std::string receive(void* buffer);

    [[nodiscard]] void* list() const { return list_; }

private:
    std::string files_; ///< a line of comma-separated files for each device
    void* list_ = nullptr;
};

std::string get_variable(char** environment, std::string_view name);
/// An empty value removes it.
void set_variable(char*** environment, const char* name, const std::string& value);

} // namespace mortise::slurm
