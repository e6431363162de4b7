#include "submit/dry_run.hpp"

#include "util/strings.hpp"

#include <algorithm>

namespace mortise {
namespace {

constexpr std::string_view line_start = "mortise: dry run: ";
constexpr std::string_view before_decision = ": would ";

std::string without_numbers(std::string text) {
    std::erase_if(text, [](char one) { return (one >= '0' && one <= '9') || one == '.'; });
    return text;
}

} // namespace

std::string dry_run_line(const std::optional<std::string>& job, std::uint32_t user,
                         std::string_view decision) {
    std::string name = quote(job.value_or(""));
    std::ranges::replace(name, ':', ';'); // or a name could pass for a decision
    return fmt::format("{}{} user {}{}{}", line_start, job ? "job " + name + " of" : "a change by",
                       user, before_decision, printable(decision));
}

void DryRunSum::add(std::string_view log_line) {
    const std::size_t end = log_line.find(before_decision, log_line.find(line_start));
    if (end == std::string_view::npos)
        return;
    const std::string_view subject = log_line.substr(0, end);
    const auto user = parse_count(subject.substr(subject.rfind(' ') + 1));
    const std::string decision(trim(log_line.substr(end + before_decision.size())));
    if (!user)
        return;
    const bool has_reason = decision.find(": ") != std::string::npos;
    Row& row = rows_
                   .try_emplace(has_reason ? without_numbers(decision) : decision,
                                Row{decision, decision.starts_with("refuse")})
                   .first->second;
    ++row.count;
    row.users.insert(*user);
}

std::vector<DryRunSum::Row> DryRunSum::rows() const {
    std::vector<Row> rows;
    rows.reserve(rows_.size());
    for (const auto& entry : rows_)
        rows.push_back(entry.second);
    std::ranges::stable_sort(rows, std::greater{},
                             [](const Row& row) { return std::pair(row.is_refusal, row.count); });
    return rows;
}

} // namespace mortise
