#include "daemon/access.hpp"

#include "os/user.hpp"
#include "slurm/client/controller.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::mortised {

void Caller::must_be_operator() const {
    if (!is_operator)
        throw Error("only Slurm's administrators and operators may do this, and {} is neither",
                    name);
}

void Caller::must_coordinate(const std::string& project) const {
    if (!is_operator && !coordinated.contains(project))
        throw Error("only a coordinator of {}, and Slurm's administrators and operators, may do "
                    "this, and {} is none of them",
                    printable(project), name);
}

Caller Access::identify(uid_t uid) {
    Caller caller{.uid = uid, .name = user_name(uid)};
    if (uid == 0 || uid == slurm::Controller().configuration().user) {
        caller.is_operator = true;
        return caller;
    }
    slurm::Member& member = caller;
    try {
        member = slurm::Accounting().member(caller.name);
        const std::scoped_lock lock(mutex_);
        last_known_[uid] = member;
    } catch (const Error& failure) {
        const std::scoped_lock lock(mutex_);
        if (!last_known_.contains(uid))
            throw Error("{}: try again in a minute", failure.what());
        member = last_known_[uid];
    }
    return caller;
}

Projects::Projects(const Caller& caller, std::set<std::string> in_ledger,
                   std::function<ledger::Parents()> of_cluster)
    : known_(caller.is_operator ? std::move(in_ledger) : std::set(caller.projects)),
      of_cluster_(std::move(of_cluster)), is_operator_(caller.is_operator),
      has_all_(!caller.is_operator) {}

std::string Projects::find(std::string_view name) {
    std::string project = lower_case(trim(name));
    if (!known_.contains(project) && !has_all_) {
        for (const auto& [account, parent] : of_cluster_())
            known_.insert(account);
        has_all_ = true;
    }
    if (known_.contains(project))
        return project;
    const auto meant =
        known_.empty() ? std::nullopt : near_miss(name, {known_.begin(), known_.end()});
    const std::string hint = meant ? fmt::format("; did you mean {}?", quote(*meant)) : ".";
    if (is_operator_)
        throw Error(
            "there is no project {} on this cluster{} Make a new one with `sacctmgr add account`",
            quote(name), hint);
    throw Error("you are not a member of a project {}{} See `mortise balance` for yours",
                quote(name), hint);
}

} // namespace mortise::mortised
