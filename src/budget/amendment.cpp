#include "budget/amendment.hpp"

#include "policy/array_indices.hpp"
#include "site/error.hpp"
#include "site/text.hpp"

#include <algorithm>

namespace mortise::budget {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;

/// The jobs that an id names.
class Target {
public:
    /// Slurm reads "+12" and "4294967308" as job 12 too, which must not get past unmatched.
    explicit Target(const std::string& text) {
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
            return job.run.key.job == id_ ? job.order->members : 0;
        if (!component_.empty() && job.run.label.find('+') != std::string::npos)
            return job.run.label == component_ ? 1 : 0;
        if (members_ && job.index)
            return members_->contains(*job.index) ? 1 : 0;
        return members_ ? std::min(members_->count(), job.order->members) : job.order->members;
    }

private:
    std::uint64_t id_ = 0;
    std::string component_;
    std::optional<ArrayIndices> members_;
};

void add_increase(Totals& extra, const Order& old_order, const Cost& old_cost,
                  const std::string& project, Cost cost) {
    for (auto& [pool, amount] : cost)
        if (const auto before = old_cost.find(pool);
            project == old_order.project && before != old_cost.end())
            amount = std::max<Amount>(amount - before->second, 0);
    add_to(extra, project, cost);
}

class Appraisal {
public:
    Appraisal(const Amendment& amendment, const Circumstances& circumstances)
        : amendment_(amendment), now_(circumstances), prices_(circumstances.listing->prices) {}

    Totals extra() {
        const Target target(amendment_.job);
        bool found = false;
        for (const auto* holds : {&now_.listing->started, &now_.listing->waiting})
            for (const Hold& hold : *holds)
                if (const std::uint64_t members = target.members_of(hold.job);
                    members > 0 && hold.job.stage != LiveJob::Stage::ended) {
                    found = true;
                    add_job(hold, members);
                }
        if (found)
            return extra_;
        const bool is_new = !now_.newcomers.empty() &&
                            std::ranges::none_of(amendment_.tokens, [&](const std::string& token) {
                                return now_.listing->tokens.contains(token);
                            });
        if (!is_new && !amendment_.by_operator)
            throw Error("mortised has not seen job {} yet: try again in a minute",
                        quote(amendment_.job));
        add_dearest_newcomer();
        return extra_;
    }

private:
    void add_job(const Hold& hold, std::uint64_t members) {
        const LiveJob& job = hold.job;
        // Slurm asks its plugins before it checks the caller, who would learn of the project's
        // funds.
        if (!amendment_.by_operator && job.owner != amendment_.caller)
            throw Error("only its owner or an operator can change what job {} costs",
                        job.run.label);
        if (job.stage == LiveJob::Stage::running) {
            add_running(hold);
            return;
        }
        if (!amendment_.by_operator &&
            (job.is_leaving || (amendment_.minutes &&
                                minutes(*amendment_.minutes) < seconds(now_.now - now_.confirmed))))
            throw Error("job {} may still be on its nodes: try again in a minute", job.run.label);
        Order order = *job.order;
        order.members = members;
        for (const Amendment* earlier : now_.earlier)
            if (Target(earlier->job).members_of(job) > 0)
                order = earlier->applied_to(order);
        add_waiting(extra_, order);
    }

    /// The limit with which a job that had `elapsed` by now would last until the new end.
    [[nodiscard]] minutes limit_for_end(seconds elapsed) const {
        const seconds left(std::clamp<ledger::Time>(*amendment_.end - now_.now, 1,
                                                    seconds(longest_limit).count()));
        return std::chrono::ceil<minutes>(elapsed + left);
    }

    void add_waiting(Totals& extra, const Order& order) const {
        Order changed = amendment_.applied_to(order);
        if (amendment_.end) // it may have started since it was listed
            changed.minutes = std::max(
                changed.minutes, static_cast<std::uint64_t>(
                                     limit_for_end(seconds(now_.now - now_.confirmed)).count()));
        add_increase(extra, order, prices_.of_waiting(order), changed.project,
                     prices_.of_waiting(changed));
    }

    /// slurmdbd keeps only a run's last account, QOS, queue and limit, by which all of it is
    /// charged.
    void add_running(const Hold& hold) {
        const ledger::Run& run = hold.job.run;
        const Order changed = amendment_.applied_to(*hold.job.order);
        const seconds elapsed = run.elapsed + seconds(now_.now - now_.listing->time);
        minutes limit = amendment_.minutes ? minutes(*amendment_.minutes) : run.limit;
        if (amendment_.end)
            limit = std::max(limit, limit_for_end(elapsed));
        if (!amendment_.by_operator) {
            if (changed.project != run.project || changed.qos != run.qos ||
                changed.request.queues != run.queue)
                throw Error("job {} has started, and keeps its account, QOS and queue", run.label);
            if (amendment_.minutes && minutes(*amendment_.minutes) < elapsed)
                throw Error("job {} has run for {} already: give it at least that, or cancel it",
                            run.label, format_duration(elapsed));
        }
        add_increase(extra_, *hold.job.order, *hold.cost, run.project,
                     prices_.of_running(run, limit));
    }

    void add_dearest_newcomer() {
        for (const Newcomer* newcomer : now_.newcomers) {
            if (!amendment_.by_operator && newcomer->owner != amendment_.caller)
                continue;
            Order order = newcomer->order;
            for (const Amendment* earlier : now_.earlier)
                if (earlier->job == amendment_.job)
                    order = earlier->applied_to(order);
            Totals own;
            add_waiting(own, order);
            for (const auto& [budget, amount] : own)
                extra_[budget] = std::max(extra_[budget], amount);
        }
    }

    const Amendment& amendment_;
    const Circumstances& now_;
    const Prices& prices_;
    Totals extra_;
};

} // namespace

Totals extra_hold(const Amendment& amendment, const Circumstances& circumstances) {
    return Appraisal(amendment, circumstances).extra();
}

} // namespace mortise::budget
