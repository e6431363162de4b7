// What the policies must know of the release's select/cons_tres.
#pragma once

namespace mortise {

struct SelectQuirks {
    /// It has RestrictedCoresPerGPU.
    bool can_keep_cores = false;
    /// A job across nodes with a GRES for each task can get only the cores beside its devices:
    /// Slurm's second attempt, with all cores, starts from what the first has left.
    bool task_gres_confines = false;
    /// It may never start a job with devices and another GRES whose last node has fewer tasks.
    bool stalls_ragged_tasks = false;
    /// It chooses nodes by their CPUs alone, and only then finds that a count for each task leaves
    /// too few tasks on them. It makes the same choice again for as long as they are free.
    bool overlooks_task_gres = false;
    /// Under enforce-binding, a count for the job leaves it only the socket with the most devices.
    bool keeps_richest_socket = true;
    /// Under enforce-binding, it takes cores of another socket where the devices' has too few free.
    /// Later releases do not, but give cores for as many tasks as the job could have on the node.
    bool binding_spills = true;
};

} // namespace mortise
