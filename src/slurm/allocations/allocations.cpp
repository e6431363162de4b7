#include "slurm/allocations/allocations.hpp"

#include "slurm/client/caught_log.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/job_fields.hpp"
#include "slurm/hooks/job_desc_writer.hpp"
#include "util/strings.hpp"

#include <unistd.h>

namespace mortise::slurm {
namespace {

constexpr std::time_t far_future = std::time_t{1} << 35;

bool is_about_request(int code) {
    return code >= ESLURM_INVALID_PARTITION_NAME && code < ESLURMD_KILL_TASK_FAILED;
}

std::uint32_t limit_of(std::uint64_t minutes, std::uint32_t without) {
    return minutes == 0 ? without
                        : static_cast<std::uint32_t>(
                              std::min<std::uint64_t>(minutes, longest_limit.count()));
}

/// Slurm changes even a job that is beyond its partition's limits, and then names those.
void update_job(job_desc_msg_t& update) {
    if (const int status = slurm_update_job(&update);
        status != SLURM_SUCCESS && !is_about_request(errno))
        check(status, fmt::format("change job {}", job_id_of(update)));
}

} // namespace

std::uint32_t request_allocation(const Request& request, std::uint64_t minutes, bool is_deferred) {
    const Owned<job_desc_msg_t, compat_free_description> job(
        static_cast<job_desc_msg_t*>(compat_resize(nullptr, 1, sizeof(job_desc_msg_t))));
    slurm_init_job_desc_msg(job.get());
    write_request(request, *job);
    set_text(job->name, "replay");
    set_text(job->work_dir, "/");
    job->user_id = getuid();
    job->group_id = getgid();
    job->time_limit = limit_of(minutes, NO_VAL);
    if (is_deferred) // Slurm would not check whether a held job can ever run
        job->begin_time = far_future;
    if (!request.whole_nodes.empty())
        job->shared = JOB_SHARED_NONE;
    if (request.blocks > 0) {
        job->spank_job_env = static_cast<char**>(compat_resize(nullptr, 2, sizeof(char*)));
        job->spank_job_env[job->spank_job_env_size++] =
            compat_copy_text(fmt::format("{}={}", blocks_option, request.blocks).c_str());
    }

    const CaughtLog log;
    resource_allocation_response_msg_t* raw = nullptr;
    const int status = slurm_allocate_resources(job.get(), &raw);
    const int code = errno;
    const Owned<resource_allocation_response_msg_t, slurm_free_resource_allocation_response_msg>
        reply(raw);
    if (status == SLURM_SUCCESS && reply)
        return job_id_of(*reply);
    errno = code;
    if (!is_about_request(code))
        check(SLURM_ERROR, "take a job");
    const std::string reason = log.text();
    throw Refusal(reason.empty() ? slurm_strerror(code) : reason);
}

void begin_allocation(std::uint32_t job) {
    job_desc_msg_t update = update_of(job);
    update.begin_time = 1; // the past means now
    update_job(update);
}

void extend_allocation(std::uint32_t job, std::uint64_t minutes) {
    job_desc_msg_t update = update_of(job);
    update.time_limit = limit_of(minutes, INFINITE);
    update_job(update);
}

void complete_allocation(std::uint32_t job) {
    if (const int status = complete_job(job, 0);
        status != SLURM_SUCCESS && errno != ESLURM_ALREADY_DONE)
        check(status, fmt::format("end job {}", job));
}

std::uint32_t count_of_updates() {
    constexpr std::uint16_t request_update_job = 3001; // in every release, but in no public header
    const auto reply = load_statistics();
    for (std::uint32_t type = 0; type < reply->rpc_type_size; ++type)
        if (reply->rpc_type_id[type] == request_update_job)
            return reply->rpc_type_cnt[type];
    return 0;
}

} // namespace mortise::slurm
