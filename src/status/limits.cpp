#include "status/limits.hpp"

#include "util/strings.hpp"
#include "util/units.hpp"

#include <algorithm>
#include <map>

namespace mortise::status {
namespace {

/// The limits that a reason can mean. Slurm spells its reasons in many ways, such as
/// "QOSGrpMemLimit", "AssocMaxGRESMinutesPerJob" and "MaxCpuPerAccount".
class Reason {
public:
    explicit Reason(std::string_view word) : rest_(lower_case(word)) {
        is_of_association = take("assoc");
        const std::string kind = take_one({{"grp", "Grp"}, {"qosmin", "Min"}}, "Max");
        const std::string scope = take_one({{"peraccount", "PerAccount"},
                                            {"peruser", "PerUser"},
                                            {"pernode", "PerNode"},
                                            {"perjob", "PerJob"}},
                                           kind == "Min" ? "PerJob" : "");
        const std::string time = take_one({{"runminutes", "RunMins"}, {"minutes", "Mins"}}, "");
        const std::string subject =
            take_one({{"wall", "Wall"}, {"submit", "SubmitJobs"}, {"job", "Jobs"}}, "TRES" + time);
        name_ = kind + subject + (subject == "Wall" ? "" : scope);
        for (const char* resource :
             {"cpu", "mem", "node", "gres", "license", "billing", "energy", "bb"})
            if (take(resource))
                resource_ = resource;
    }

    [[nodiscard]] std::vector<Limit> among(std::vector<Limit> limits) const {
        std::erase_if(limits, [&](const Limit& limit) {
            return limit.name != name_ || !limit.resource.starts_with(resource_);
        });
        return limits;
    }

    bool is_of_association = false;

private:
    bool take(std::string_view part) {
        const std::size_t at = rest_.find(part);
        if (at != std::string::npos)
            rest_.erase(at, part.size());
        return at != std::string::npos;
    }

    /// sacctmgr's word for the first of the parts that is there.
    std::string take_one(std::initializer_list<std::pair<const char*, const char*>> parts,
                         const std::string& otherwise) {
        for (const auto& [part, word] : parts)
            if (take(part))
                return word;
        return otherwise;
    }

    std::string rest_;
    std::string name_;
    std::string resource_;
};

std::string amount_text(const Limit& limit, std::uint64_t amount) {
    if (limit.name.ends_with("Wall"))
        return format_duration(std::chrono::minutes(amount));
    return limit.resource == "mem" && limit.name.find("Mins") == std::string::npos && amount > 0
               ? format_size(amount)
               : std::to_string(amount);
}

std::string text_of(const std::string& owner, const std::vector<Limit>& limits) {
    std::vector<std::string> parts;
    parts.reserve(limits.size());
    for (const Limit& limit : limits)
        parts.push_back(fmt::format(
            "{}={}{}{}{}", limit.name, limit.resource, limit.resource.empty() ? "" : "=",
            amount_text(limit, limit.value),
            limit.used ? fmt::format(" ({} in use)", amount_text(limit, *limit.used)) : ""));
    return fmt::format("{} has {}", printable(owner), fmt::join(parts, " and "));
}

std::uint64_t room_in(const std::vector<Limit>& limits) {
    std::uint64_t room = UINT64_MAX;
    for (const Limit& limit : limits)
        room = std::min(room, limit.value - std::min(limit.value, limit.used.value_or(0)));
    return room;
}

const Association* association_of(const Limits& limits, const std::string& account,
                                  const std::string& queue) {
    const Association* found = nullptr;
    for (const Association& one : limits.associations)
        if (!one.user.empty() &&
            (account.empty() ? one.is_default : one.account == lower_case(account)) &&
            (one.queue == queue || (one.queue.empty() && found == nullptr)))
            found = &one;
    return found;
}

/// A group's limit holds on every level, so it is the tightest that counts. Of any other, the
/// nearest.
std::optional<LimitMet> limit_above(const Reason& reason, const Limits& limits,
                                    const Association* level) {
    std::optional<LimitMet> met;
    std::uint64_t least_room = UINT64_MAX;
    while (level != nullptr) {
        const std::vector<Limit> found = reason.among(level->limits);
        if (!found.empty() && room_in(found) < least_room) {
            const bool is_of_user = !level->user.empty();
            met = {text_of(is_of_user ? fmt::format("{} in account {}", level->user, level->account)
                                      : "account " + level->account,
                           found),
                   level->account, "", is_of_user};
            least_room = found.front().name.starts_with("Grp") ? room_in(found) : 0;
        }
        const auto above = std::ranges::find(limits.associations, level->parent, &Association::id);
        level = above == limits.associations.end() || &*above == level ? nullptr : &*above;
    }
    return met;
}

} // namespace

std::optional<LimitMet> limit_behind(std::string_view reason_word, const Limits& limits,
                                     const Limited& job) {
    const Reason reason(reason_word);
    const Association* const own = association_of(limits, job.account, job.queue);
    if (reason.is_of_association)
        return limit_above(reason, limits, own);
    std::string qos = lower_case(job.qos.empty() && own != nullptr ? own->default_qos : job.qos);
    for (const std::string& name : {job.qos_of_queue, qos.empty() ? "normal" : qos})
        for (const auto& [known, all] : limits.qoses)
            if (const auto found = reason.among(all); known == name && !found.empty())
                return LimitMet{text_of("QOS " + name, found), "", name,
                                found.front().name.ends_with("PerUser")};
    return std::nullopt;
}

std::set<std::string> accounts_under(const Limits& limits, const std::string& account) {
    std::multimap<std::uint32_t, const Association*> children;
    std::vector<const Association*> due;
    for (const Association& one : limits.associations)
        if (one.user.empty() && one.account == account)
            due.push_back(&one);
        else if (one.user.empty())
            children.emplace(one.parent, &one);
    std::set<std::string> accounts;
    for (std::size_t next = 0; next < due.size(); ++next) {
        accounts.insert(due[next]->account);
        while (const auto child = children.extract(due[next]->id))
            due.push_back(child.mapped());
    }
    return accounts;
}

bool may_use_queue(const Limits& limits, const std::string& account, const std::string& queue) {
    return association_of(limits, account, queue) != nullptr ||
           std::ranges::none_of(limits.associations, [&](const Association& one) {
               return !one.user.empty() && one.account == account;
           });
}

} // namespace mortise::status
