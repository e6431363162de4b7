// job_submit/crowd: passes each call on to the plugins in $CROWD_PLUGINS, after it has made the
// same call from several threads at once. Slurm does so only from 23.02, and only under load.
#include <slurm/slurm.h>

#include <src/common/slurm_xlator.h>

#include <src/common/list.h>
#include <src/common/pack.h>
#include <src/common/xmalloc.h>
#include <src/common/xstring.h>
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#include <src/interfaces/gres.h>
#define PREP_HOOK(name) "gres_p_prep_" name
#else
#include <src/common/gres.h>
#define PREP_HOOK(name) "gres_p_epilog_" name
#endif
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

const char plugin_name[] = "Crowd job submit plugin";
const char plugin_type[] = "job_submit/crowd";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

enum { threads = 4, rounds = 10 };

static void* submit_plugin;
static void* gres_plugin;

#define HOOK(plugin, name, result, ...) (__extension__(result(*)(__VA_ARGS__)) dlsym(plugin, name))

struct call {
    job_desc_msg_t* job;
    void* record; ///< null for a submission
    uint32_t user;
};

static void* open_plugin(const char* name) {
    char* file = xstrdup_printf("%s/%s.so", getenv("CROWD_PLUGINS"), name);
    void* plugin = dlopen(file, RTLD_LAZY);
    xfree(file);
    return plugin;
}

int init(void) {
    submit_plugin = open_plugin("job_submit_mortise");
    gres_plugin = open_plugin("gres_fpga");
    return submit_plugin != NULL && gres_plugin != NULL ? SLURM_SUCCESS : SLURM_ERROR;
}

static int pass_on(const struct call* call, job_desc_msg_t* job, char** message) {
    if (call->record == NULL)
        return HOOK(submit_plugin, "job_submit", int, void*, uint32_t, char**)(job, call->user,
                                                                               message);
    // slurmctld calls this one under its write lock on jobs, which lets it change the record.
    static pthread_mutex_t job_lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&job_lock);
    const int status = HOOK(submit_plugin, "job_modify", int, void*, void*, uint32_t,
                            char**)(job, call->record, call->user, message);
    pthread_mutex_unlock(&job_lock);
    return status;
}

/// With copies of its own of what a hook may replace. They are leaked.
static void call_with_copy(const struct call* call) {
    job_desc_msg_t job = *call->job;
    char** texts[] = {&job.admin_comment, &job.cpus_per_tres,   &job.exc_nodes,
                      &job.mem_per_tres,  &job.prefer,          &job.tres_per_job,
                      &job.tres_per_node, &job.tres_per_socket, &job.tres_per_task};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; ++i)
        *texts[i] = xstrdup(*texts[i]);
    job.environment = NULL;
    job.env_size = 0;
    char* message = NULL;
    pass_on(call, &job, &message);
}

static void call_gres_hooks(void) {
    node_config_load_t load = {.cpu_cnt = 1};
    HOOK(gres_plugin, "gres_p_node_config_load", int, void*, void*)(list_create(NULL), &load);
    HOOK(gres_plugin, "gres_p_get_devices", void*, void)();

    buf_t* buffer = init_buf(256);
    HOOK(gres_plugin, "gres_p_send_stepd", void, void*)(buffer);
    set_buf_offset(buffer, 0);
    HOOK(gres_plugin, "gres_p_recv_stepd", void, void*)(buffer);

    char** variables = xcalloc(1, sizeof *variables);
    HOOK(gres_plugin, "gres_p_job_set_env", void, char***, void*, uint64_t, int)
    (&variables, NULL, 0, 0);
    HOOK(gres_plugin, "gres_p_step_set_env", void, char***, void*, uint64_t, int)
    (&variables, NULL, 0, 0);
    HOOK(gres_plugin, "gres_p_task_set_env", void, char***, void*, uint64_t, void*, int)
    (&variables, NULL, 0, NULL, 0);

    gres_job_state_t job = {.node_cnt = 1};
    void* prep = HOOK(gres_plugin, PREP_HOOK("build_env"), void*, void*)(&job);
    HOOK(gres_plugin, PREP_HOOK("set_env"), void, char***, void*, int)(&variables, prep, 0);
}

static void* call_often(void* call) {
    for (int round = 0; round < rounds; ++round) {
        call_with_copy(call);
        call_gres_hooks();
    }
    return NULL;
}

static int crowd(struct call call, char** message) {
    pthread_t crowd[threads];
    for (int i = 0; i < threads; ++i)
        pthread_create(&crowd[i], NULL, call_often, &call);
    for (int i = 0; i < threads; ++i)
        pthread_join(crowd[i], NULL);
    return pass_on(&call, call.job, message);
}

int job_submit(job_desc_msg_t* job, uint32_t user, char** message) {
    return crowd((struct call){job, NULL, user}, message);
}

int job_modify(job_desc_msg_t* changes, void* record, uint32_t user, char** message) {
    return crowd((struct call){changes, record, user}, message);
}
