#include "pbs/core/selection.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/pro_format.hpp"
#include "pbs/core/values.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

/// ".ge.5"; without an operator, equality.
struct Comparison {
    std::string relation = "eq";
    std::string operand;

    explicit Comparison(std::string_view text)
        : operand(text.substr(text.starts_with('=') ? 1 : 0)) {
        if (!text.starts_with('.'))
            return;
        const Words known{".eq.", ".ne.", ".lt.", ".le.", ".gt.", ".ge."};
        if (std::ranges::count(known, text.substr(0, 4)) == 0)
            throw Failure(Code::usage, "{} starts with none of {}", quote(text),
                          fmt::join(known, " "));
        relation = text.substr(1, 2);
        operand = text.substr(4);
    }

    [[nodiscard]] bool holds(std::strong_ordering order) const {
        if (relation == "ne")
            return std::is_neq(order);
        return std::is_eq(order) ? relation.find('e') != std::string::npos
                                 : relation[0] == (std::is_lt(order) ? 'l' : 'g');
    }
};

/// Empty for a resource that is only text.
std::optional<std::uint64_t> amount_of(std::string_view resource, std::string_view value) {
    if (resource == "walltime" || resource.ends_with("cput"))
        return parse_time(value).count();
    if (resource == "file" || resource.ends_with("mem"))
        return parse_bytes(value);
    return parse_count(value);
}

JobTest resource_test(std::string_view item) {
    const std::string name(item.substr(0, item.find_first_of(".=")));
    const Comparison wanted(item.substr(name.size()));
    if (wanted.operand.empty())
        throw Failure(Code::usage, "{} is not like walltime.ge.1:00:00", quote(item));
    return [=, amount = amount_of(name, wanted.operand)](const Job& job) {
        const Attributes attributes = job.attributes();
        const std::string value =
            resource_list(job, attributes, resources_of(job, attributes)).get(name);
        if (value.empty())
            return false;
        try {
            const auto own = amount_of(name, value);
            return wanted.holds(own && amount ? *own <=> *amount : value <=> wanted.operand);
        } catch (const Failure&) {
            return false; // its owner can write anything there, which must not end the listing
        }
    };
}

JobTest resources_test(std::string_view list) {
    std::vector<JobTest> tests;
    for (const std::string_view item : split(list, ","))
        tests.push_back(resource_test(item));
    return [=](const Job& job) {
        return std::ranges::all_of(tests, [&](const JobTest& test) { return test(job); });
    };
}

} // namespace

bool is_among_users(const Job& job, std::string_view users) {
    return std::ranges::any_of(split(users, ","), [&](std::string_view user) {
        return user.substr(0, user.find('@')) == job.user;
    });
}

JobTest test_for(const Option& option, std::time_t now) {
    const std::string value = option.value;
    switch (option.letter) {
    case 'a': {
        const Comparison wanted(value);
        return [=, time = parse_date(wanted.operand, now)](const Job& job) {
            return job.attributes().contains(attribute::start_time) &&
                   wanted.holds(job.eligible <=> time);
        };
    }
    case 'A':
        return [=](const Job& job) { return job.account == value; };
    case 'e':
        return [](const Job&) { return true; }; // every queue is one of execution
    case 'h':
        check_letters(option, "nuos");
        return [=](const Job& job) { return value.find(hold_of(job)) != std::string::npos; };
    case 'l':
        return resources_test(value);
    case 'N':
        return [=](const Job& job) { return job.name == value || job.full_name() == value; };
    case 'p': {
        const Comparison wanted(value);
        return [=, priority = parse_number("-p", wanted.operand, lowest_priority,
                                           highest_priority)](const Job& job) {
            return wanted.holds(std::atol(job.attributes().get(attribute::priority).c_str()) <=>
                                priority);
        };
    }
    case 'P':
        return [=](const Job& job) { return job.attributes().get(attribute::project) == value; };
    case 'r':
        check_letters(option, "yn");
        return [=](const Job& job) { return job.rerunnable == (value == "y"); };
    case 's':
        check_letters(option, "BCEFHMQRSTUWX");
        return [=](const Job& job) {
            return job.is_in(value) || value.find(pro_state(job)) != std::string::npos;
        };
    case 'u':
        return [=](const Job& job) { return is_among_users(job, value); };
    default:
        throw Failure(Code::usage, "-{} is not supported: jobs have no checkpoints", option.letter);
    }
}

} // namespace mortise::pbs
