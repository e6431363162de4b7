#include "slurm/hooks/job_funding.hpp"

#include "os/task_queue.hpp"
#include "slurm/common/hold_request.hpp"
#include "slurm/compat/private_api.hpp"
#include "slurm/hooks/associations.hpp"
#include "slurm/hooks/job_record.hpp"
#include "util/error.hpp"

namespace mortise::slurm {
namespace {

using budget::HeldBy;
using budget::HoldRequest;

void store_funding(void* record, const budget::Funding& funding) {
    const std::string comment = text_of(fields_of(record).admin_comment);
    JobRecord stored = read_record(comment);
    if (std::exchange(stored.funding, funding) != funding)
        compat_set_admin_comment(record, with_record(comment, stored).c_str());
}

std::optional<HoldRequest> hold_asked(const job_desc_msg_t& changes, std::uint32_t caller) {
    if (const auto kept = hold_request_in(changes)) {
        if (*kept != HoldRequest::user_hold && *kept != HoldRequest::release &&
            !is_operator(caller))
            throw Error("only an operator can ask for that hold or release");
        return kept;
    }
    if (changes.priority == INFINITE)
        return is_operator(caller) ? HoldRequest::operator_release : HoldRequest::release;
    if (changes.priority != 0)
        return std::nullopt;
    return changes.alloc_sid != ALLOC_SID_USER_HOLD && is_operator(caller)
               ? HoldRequest::administrator_hold
               : HoldRequest::user_hold;
}

/// Never destroyed: its thread may be waiting for slurmctld's locks while that exits.
TaskQueue& prologs() {
    static auto* const queue = new TaskQueue;
    return *queue;
}

} // namespace

budget::Funding funding_of(const void* record) {
    return read_funding(text_of(fields_of(record).admin_comment));
}

void hold_for_funds(job_desc_msg_t& job, budget::Funding& funding) {
    if ((job.bitflags & CRON_JOB) != 0) // nobody could release it
        return;
    apply_hold(HoldRequest::stop_for_funds, funding, 0,
               job.priority == 0 ? HeldBy::user : HeldBy::nobody);
    job.priority = 0;
}

void filter_hold(job_desc_msg_t& changes, void* record, std::uint32_t caller) {
    const auto request = hold_asked(changes, caller);
    if (!request)
        return;
    const bool is_daemons = *request >= HoldRequest::stop_for_funds;
    const compat_run run = compat_read_run(record);
    const HeldBy now = !run.is_held          ? HeldBy::nobody
                       : run.is_held_by_user ? HeldBy::user
                                             : HeldBy::administrator;
    const bool applies = fields_of(record).waits && may_update(record, caller);
    budget::Funding funding = applies ? funding_of(record) : budget::Funding{};
    const auto hold =
        applies || !is_daemons ? apply_hold(*request, funding, run.restarts, now) : std::nullopt;
    if (applies)
        store_funding(record, funding);
    set_hold_request(changes, *request);
    changes.priority = !hold ? NO_VAL : *hold == HeldBy::nobody ? INFINITE : 0;
    if (is_daemons)
        changes.alloc_sid = hold == HeldBy::user ? ALLOC_SID_USER_HOLD : ALLOC_SID_ADMIN_HOLD;
}

void end_prolog_later(const void* record, std::function<bool()> may_launch) {
    prologs().post([id = fields_of(record).id, submitted = compat_read_run(record).submitted,
                    may_launch = std::move(may_launch)] {
        bool must_stop = !may_launch();
        {
            void* job = compat_lock_job(id);
            const std::shared_ptr<void> lock(nullptr, [](void*) { compat_unlock_job(); });
            if (job == nullptr)
                return; // if slurmctld is stopping, the next runs the prolog again
            must_stop = must_stop && compat_read_run(job).runs &&
                        compat_read_run(job).submitted == submitted;
            budget::Funding funding = funding_of(job);
            funding.stopped_run = must_stop ? submitted : funding.stopped_run;
            store_funding(job, funding);
        }
        compat_end_prolog(id, must_stop);
    });
}

} // namespace mortise::slurm
