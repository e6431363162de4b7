#include "budget/admission/update_check.hpp"

#include "request/array_indices.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::budget {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;

/// The jobs that an id names.
class NamedJobs {
public:
    /// Slurm reads "+12" and "4294967308" as job 12 too, which must not get past unmatched.
    explicit NamedJobs(const std::string& text) {
        const auto mark = text.find_first_of("_+");
        id_ = parse_count(text.substr(0, mark)).value_or(0);
        if (mark != std::string::npos && text[mark] == '+')
            component_ =
                fmt::format("{}+{}", id_, parse_count(text.substr(mark + 1)).value_or(UINT64_MAX));
        else if (mark != std::string::npos)
            members_.emplace(text.substr(mark + 1));
        if (id_ == 0 || id_ > UINT32_MAX)
            throw Error("{} is not a job: write its id like 12, 12_3 or 12+1", quote(text));
    }

    /// How many of the record's members it names, at most.
    [[nodiscard]] std::uint64_t members_of(const LiveJob& job) const {
        if (job.run.parent != id_)
            return job.run.key.job == id_ ? job.priced->members : 0;
        if (!component_.empty() && job.run.label.find('+') != std::string::npos)
            return job.run.label == component_ ? 1 : 0;
        if (members_ && job.index)
            return members_->contains(*job.index) ? 1 : 0;
        return members_ ? std::min(members_->count(), job.priced->members) : job.priced->members;
    }

private:
    std::uint64_t id_ = 0;
    std::string component_;
    std::optional<ArrayIndices> members_;
};

void add_increase(Totals& extra, const PricedJob& old_priced, const Cost& old_cost,
                  const std::string& project, Cost cost) {
    for (auto& [pool, amount] : cost)
        if (const auto before = old_cost.find(pool);
            project == old_priced.project && before != old_cost.end())
            amount = std::max<Amount>(amount - before->second, 0);
    add_to(extra, project, cost);
}

class Appraisal {
public:
    Appraisal(const PricedUpdate& update, const Circumstances& circumstances)
        : update_(update), now_(circumstances), prices_(circumstances.listed->prices) {}

    Totals extra() {
        const NamedJobs target(update_.job);
        bool found = false;
        for (const auto* commitments : {&now_.listed->started, &now_.listed->waiting})
            for (const Commitment& commitment : *commitments)
                if (const std::uint64_t members = target.members_of(commitment.job);
                    members > 0 && commitment.job.stage != LiveJob::Stage::ended) {
                    found = true;
                    add_job(commitment, members);
                }
        if (found)
            return extra_;
        if (now_.newcomer != nullptr)
            add_newcomer(*now_.newcomer);
        else if (!update_.by_operator)
            throw Error("mortised has not seen job {} yet: try again in a minute",
                        quote(update_.job));
        return extra_;
    }

private:
    void add_job(const Commitment& commitment, std::uint64_t members) {
        const LiveJob& job = commitment.job;
        // Slurm asks its plugins before it checks the caller, who would learn of the project's
        // funds.
        if (!update_.by_operator && job.owner != update_.caller)
            throw Error("only its owner or an operator can change what job {} costs",
                        job.run.label);
        if (job.stage == LiveJob::Stage::running) {
            add_running(commitment);
            return;
        }
        if (!update_.by_operator &&
            (job.is_leaving ||
             (update_.minutes && minutes(*update_.minutes) < seconds(now_.now - now_.confirmed))))
            throw Error("job {} may still be on its nodes: try again in a minute", job.run.label);
        PricedJob priced = *job.priced;
        priced.members = members;
        for (const PricedUpdate* earlier : now_.earlier)
            if (NamedJobs(earlier->job).members_of(job) > 0)
                priced = earlier->applied_to(priced);
        add_waiting(priced);
    }

    /// The limit with which a job that had `elapsed` by now would last until the new end.
    [[nodiscard]] minutes limit_for_end(seconds elapsed) const {
        const seconds left(
            std::clamp<ledger::Time>(*update_.end - now_.now, 1, seconds(longest_limit).count()));
        return std::chrono::ceil<minutes>(elapsed + left);
    }

    void add_waiting(const PricedJob& priced) {
        PricedJob changed = update_.applied_to(priced);
        if (update_.end) // it may have started since it was listed
            changed.minutes = std::max(
                changed.minutes, static_cast<std::uint64_t>(
                                     limit_for_end(seconds(now_.now - now_.confirmed)).count()));
        add_increase(extra_, priced, prices_.of_waiting(priced), changed.project,
                     prices_.of_waiting(changed));
    }

    /// slurmdbd keeps only a run's last account, QOS, queue and limit, by which all of it is
    /// charged.
    void add_running(const Commitment& commitment) {
        const ledger::Run& run = commitment.job.run;
        const PricedJob changed = update_.applied_to(*commitment.job.priced);
        const seconds elapsed = run.elapsed + seconds(now_.now - now_.listed->time);
        minutes limit = update_.minutes ? minutes(*update_.minutes) : run.limit;
        if (update_.end)
            limit = std::max(limit, limit_for_end(elapsed));
        if (!update_.by_operator) {
            if (changed.project != run.project || changed.qos != run.qos ||
                changed.request.queues != run.queue)
                throw Error("job {} has started, and keeps its account, QOS and queue", run.label);
            if (update_.minutes && minutes(*update_.minutes) < elapsed)
                throw Error("job {} has run for {} already: give it at least that, or cancel it",
                            run.label, format_duration(elapsed));
        }
        add_increase(extra_, *commitment.job.priced, *commitment.cost, run.project,
                     prices_.of_running(run, limit));
    }

    void add_newcomer(const Newcomer& newcomer) {
        if (!update_.by_operator && newcomer.owner != update_.caller)
            return; // Slurm will deny it
        PricedJob priced = newcomer.priced;
        for (const PricedUpdate* earlier : now_.earlier)
            if (earlier->commitment == update_.commitment)
                priced = earlier->applied_to(priced);
        add_waiting(priced);
    }

    const PricedUpdate& update_;
    const Circumstances& now_;
    const Prices& prices_;
    Totals extra_;
};

} // namespace

Totals extra_commitment(const PricedUpdate& update, const Circumstances& circumstances) {
    return Appraisal(update, circumstances).extra();
}

} // namespace mortise::budget
