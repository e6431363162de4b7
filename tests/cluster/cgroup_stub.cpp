// A cgroup plugin that does nothing, so that task/cgroup logs its decisions about device files
// without touching the machine's cgroups.
#include <slurm/slurm.h>

#define DO_NOTHING(name)                                                                           \
    long cgroup_p_##name() {                                                                       \
        return 0;                                                                                  \
    }

extern "C" {

extern const char plugin_name[] = "Stub cgroup plugin";
extern const char plugin_type[] = "cgroup/stub";
extern const uint32_t plugin_version = SLURM_VERSION_NUMBER;

// The functions of all supported releases.
DO_NOTHING(bpf_create_token)
DO_NOTHING(bpf_fsconfig)
DO_NOTHING(bpf_fsopen)
DO_NOTHING(bpf_get_token)
DO_NOTHING(bpf_set_token)
DO_NOTHING(constrain_apply)
DO_NOTHING(constrain_get)
DO_NOTHING(constrain_set)
DO_NOTHING(get_acct_units)
DO_NOTHING(get_scope_path)
DO_NOTHING(get_task_empty_event_path)
DO_NOTHING(has_feature)
DO_NOTHING(has_pid)
DO_NOTHING(initialize)
DO_NOTHING(is_task_empty)
DO_NOTHING(job_get_acct_data)
DO_NOTHING(setup_scope)
DO_NOTHING(signal)
DO_NOTHING(step_addto)
DO_NOTHING(step_create)
DO_NOTHING(step_destroy)
DO_NOTHING(step_get_pids)
DO_NOTHING(step_resume)
DO_NOTHING(step_start_oom_mgr)
DO_NOTHING(step_stop_oom_mgr)
DO_NOTHING(step_suspend)
DO_NOTHING(system_addto)
DO_NOTHING(system_create)
DO_NOTHING(system_destroy)
DO_NOTHING(task_addto)
DO_NOTHING(task_get_acct_data)
}
