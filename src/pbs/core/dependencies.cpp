#include "pbs/core/dependencies.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/values.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

constexpr std::int64_t most_awaited = 10000;

const std::map<std::string, std::string, std::less<>> slurm_types{{"after", "after"},
                                                                  {"afterok", "afterok"},
                                                                  {"afternotok", "afternotok"},
                                                                  {"afterany", "afterany"},
                                                                  {"afterstartarray", "after"},
                                                                  {"afterokarray", "afterok"},
                                                                  {"afternotokarray", "afternotok"},
                                                                  {"afteranyarray", "afterany"},
                                                                  {"before", "after"},
                                                                  {"beforeok", "afterok"},
                                                                  {"beforenotok", "afternotok"},
                                                                  {"beforeany", "afterany"}};

const std::string& slurm_type(const std::string& type) {
    const auto found = slurm_types.find(type);
    if (found != slurm_types.end())
        return found->second;
    if (type.starts_with("sync") || (type.starts_with("before") && type.ends_with("array")))
        throw Failure(Code::bad_dependency, "{} is not supported: use one of the after types",
                      printable(type));
    Words known;
    for (const auto& entry : slurm_types)
        known.push_back(entry.first);
    throw Failure(Code::bad_dependency, "{} is no type of dependency; did you mean {}?",
                  quote(type), nearest(type, known));
}

class Reader {
public:
    Reader(const Server& server, const JobLookup& lookup) : server_(server), lookup_(lookup) {}

    Dependencies read(std::string_view text) {
        for (const std::string_view clause : split(text, ",")) {
            const auto fields = split(clause, ":");
            if (fields.size() < 2)
                throw Failure(Code::bad_dependency, "{} names no job: write it like afterok:41",
                              quote(clause));
            const std::string type = lower_case(fields[0]);
            for (std::size_t at = 1; at < fields.size(); ++at)
                add(type, std::string(fields[at]));
        }
        if (!any_of_.empty() && !all_of_.empty())
            refuse_count();
        result_.after = any_of_ + joined(all_of_, ",");
        return result_;
    }

private:
    [[noreturn]] static void refuse_count() {
        throw Failure(Code::bad_dependency, "a job can wait for all of an array's members, or, if "
                                            "it waits for nothing else, for 1 of them");
    }

    void add(const std::string& type, std::string operand) {
        if (type == "on") {
            result_.awaited =
                static_cast<std::uint32_t>(parse_number("on", operand, 1, most_awaited));
            return;
        }
        const std::string& condition = slurm_type(type);
        std::optional<std::uint64_t> count;
        if (const auto open = operand.find("]["), close = operand.rfind(']');
            open != std::string::npos && close > open) {
            count = parse_count(operand.substr(open + 2, close - open - 2)).value_or(0);
            operand.erase(open + 1, close - open);
        }
        const auto [id, records] = find(operand);
        if (type.starts_with("before"))
            add_follower(id, records.front(), condition);
        else if (records.front().id.is_array && (count || type == "afternotokarray"))
            add_members(condition, unfold_arrays(records), count);
        else
            all_of_.push_back(condition + ":" + id.slurm_text());
    }

    [[nodiscard]] std::pair<JobId, std::vector<Job>> find(const std::string& operand) const {
        try {
            const JobId id = server_.parse_id(operand);
            if (std::vector<Job> records = lookup_(id); !records.empty())
                return {id, std::move(records)};
        } catch (const MalformedId& failure) {
            throw Failure(Code::bad_dependency, "{}", failure.what());
        } catch (const Failure& failure) {
            if (failure.code() != Code::unknown_job)
                throw;
        }
        throw Failure(Code::bad_dependency, "there is no job {}, or it ended too long ago",
                      quote(operand));
    }

    void add_follower(const JobId& id, const Job& job, const std::string& condition) {
        if (job.state != 'H' || !job.attributes().awaits_jobs())
            throw Failure(Code::bad_dependency,
                          "job {} awaits no further job: submit it with -W depend=on:COUNT",
                          id.text());
        result_.followers.push_back({id, condition});
    }

    /// Slurm's afternotok is content with one failed member, and TORQUE's wants them all.
    void add_members(const std::string& condition, const std::vector<Job>& members,
                     std::optional<std::uint64_t> count) {
        Words each;
        for (const Job& member : members)
            each.push_back(condition + ":" + member.id.slurm_text());
        if (!count || count == members.size())
            all_of_.insert(all_of_.end(), each.begin(), each.end());
        else if (count == 1 && any_of_.empty())
            any_of_ = joined(each, "?");
        else
            refuse_count();
    }

    const Server& server_;
    const JobLookup& lookup_;
    Dependencies result_;
    Words all_of_;
    std::string any_of_;
};

} // namespace

Dependencies read_dependencies(std::string_view text, const Server& server,
                               const JobLookup& lookup) {
    return Reader(server, lookup).read(text);
}

std::string format_dependencies(const Job& job, const Attributes& attributes,
                                const Server& server) {
    Words clauses;
    if (attributes.awaits_jobs())
        clauses.push_back("on:" + attributes.get(attribute::awaited));
    // Slurm writes "afterok:41(unfulfilled),afterany:42_*(unfulfilled)".
    for (const std::string_view clause : split(job.dependency, ",?")) {
        const auto fields = split(clause.substr(0, clause.find_first_of("(+")), ":_");
        if (fields.size() < 2)
            clauses.emplace_back(clause);
        else if (fields.size() == 2)
            clauses.push_back(fmt::format("{}:{}.{}", fields[0], fields[1], server.name()));
        else if (fields[2] == "*")
            clauses.push_back(fmt::format("{}array:{}[].{}",
                                          fields[0] == "after" ? "afterstart" : fields[0],
                                          fields[1], server.name()));
        else
            clauses.push_back(
                fmt::format("{}:{}[{}].{}", fields[0], fields[1], fields[2], server.name()));
    }
    return joined(clauses, ",");
}

} // namespace mortise::pbs
