#include "submit/failure_mark.hpp"

#include "util/strings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mortise {
namespace {

constexpr std::string_view mark = "mortise:failure=";
constexpr std::size_t longest_failure = 300;

} // namespace

std::string with_failure(std::string comment, unsigned restarts, const std::string& failure) {
    if (const auto start = comment.find(mark); start != std::string::npos)
        comment.erase(start, comment.find('"', comment.find('"', start) + 1) + 1 - start);
    // It quotes a user's file names, which must not pass for another mark, or for sacct's
    // separator.
    std::string text = failure.substr(0, longest_failure);
    std::ranges::replace(text, '"', '\'');
    std::ranges::replace_if(
        text,
        [](unsigned char letter) {
            return letter == '=' || letter == '|' || letter < ' ' || letter > '~';
        },
        '?');
    const std::string_view others = trim(comment);
    return fmt::format(R"({}{}{}{}"{}")", others, others.empty() ? "" : " ", mark, restarts, text);
}

std::string failure_in(std::string_view comment, unsigned restarts) {
    const std::string opening = fmt::format("{}{}\"", mark, restarts);
    const auto start = comment.find(opening);
    if (start == std::string_view::npos)
        return "";
    comment.remove_prefix(start + opening.size());
    return std::string(comment.substr(0, comment.find('"')));
}

} // namespace mortise
