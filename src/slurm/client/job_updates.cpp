#include "slurm/client/job_updates.hpp"

#include "slurm/client/replies.hpp"
#include "slurm/common/hold_request.hpp"
#include "submit/record.hpp"

#include <csignal>

namespace mortise::slurm {
namespace {

/// False if slurmctld turns down the change of this one job, as it does for a job of scrontab's. A
/// job that has started or gone in the meantime is no failure.
bool update_waiting_job(job_desc_msg_t& update, std::string_view action) {
    const int status = slurm_update_job(&update);
    if (status == SLURM_SUCCESS || errno == ESLURM_INVALID_JOB_ID || errno == ESLURM_JOB_FINISHED ||
        errno == ESLURM_ALREADY_DONE || errno == ESLURM_JOB_NOT_PENDING)
        return true;
    // Slurm's errors about a request start with this one, after those about the connection.
    if (errno < ESLURM_INVALID_PARTITION_NAME || errno == ESLURM_USER_ID_MISSING ||
        errno == ESLURM_ACCESS_DENIED)
        check(status, fmt::format("{} job {}", action, job_id_of(update)));
    return false;
}

/// The number alone would mean the whole array, if this member has the array's.
job_desc_msg_t update_of_member(const status::Job& job) {
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    update.job_id_str = const_cast<char*>(job.label.c_str()); // which the C API only reads
    return update;
}

/// The components of a heterogeneous job end together.
std::string whole_job(const status::Job& job) {
    return job.het_job != 0 ? std::to_string(job.het_job) : job.label;
}

int update_by_name(job_desc_msg_t& update) {
    job_array_resp_msg_t* answer = nullptr;
    const int status = slurm_update_job2(&update, &answer);
    const Owned<job_array_resp_msg_t, slurm_free_job_array_resp> owner(answer);
    return status;
}

} // namespace

bool change_factor(const FactorChange& change) {
    job_desc_msg_t update = update_of(change.job);
    update.site_factor = static_cast<std::uint32_t>(NICE_OFFSET + change.factor);
    return update_waiting_job(update, "change the site factor of");
}

bool change_hold(const budget::HoldChange& change) {
    job_desc_msg_t update = update_of(change.job);
    set_hold_request(update, change.has_funds ? budget::HoldRequest::release_with_funds
                                              : budget::HoldRequest::stop_for_funds);
    if (change.members.empty())
        return update_waiting_job(update, "hold or release");
    std::string members = change.members;
    set_job_id(update, NO_VAL);
    update.job_id_str = members.data();
    return update_by_name(update) == SLURM_SUCCESS;
}

void note_failure(const status::Job& job, const std::string& failure) {
    JobRecord record = read_record(job.admin_comment);
    record.failure = {job.restarts, failure};
    std::string comment = with_record(job.admin_comment, record);
    job_desc_msg_t update = update_of_member(job);
    update.admin_comment = comment.data();
    check(update_by_name(update), fmt::format("take a note on job {}", job.id));
}

bool requeue(const status::Job& job) {
    std::string name = whole_job(job);
    job_array_resp_msg_t* answer = nullptr;
    const int status = slurm_requeue2(name.data(), 0, &answer);
    const Owned<job_array_resp_msg_t, slurm_free_job_array_resp> owner(answer);
    return status == SLURM_SUCCESS &&
           (answer == nullptr || answer->job_array_count == 0 || answer->error_code[0] == 0);
}

void cancel(const status::Job& job) {
    slurm_kill_job2(whole_job(job).c_str(), SIGKILL, 0, nullptr); // it fails if it has just ended
}

void change_preference(const status::Job& job, std::string features) {
    job_desc_msg_t update = update_of_member(job);
    update.prefer = features.data();
    update_by_name(update); // it is only a wish
}

} // namespace mortise::slurm
