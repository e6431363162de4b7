#include "budget/admission/live_job.hpp"

namespace mortise::budget {

std::string value_of(std::string_view mark, std::string_view comment) {
    const auto at = comment.rfind(mark);
    if (at == std::string_view::npos)
        return "";
    comment.remove_prefix(at + mark.size());
    return std::string(comment.substr(0, comment.find_first_not_of("0123456789abcdef")));
}

std::string with_mark(std::string comment, std::string_view mark, std::string_view value) {
    if (const auto at = comment.rfind(mark); at != std::string::npos) {
        const std::size_t gap = at > 0 && comment[at - 1] == ' ' ? 1 : 0;
        comment.erase(at - gap, gap + mark.size() + value_of(mark, comment).size());
    }
    if (!value.empty())
        comment.append(comment.empty() ? "" : " ").append(mark).append(value);
    return comment;
}

} // namespace mortise::budget
