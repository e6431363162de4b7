#include "request/constraint.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise {
namespace {

constexpr std::size_t longest_constraint = 4096;

bool has(const std::vector<std::string>& properties, const std::string& feature) {
    return std::ranges::count(properties, feature) > 0;
}

} // namespace

Constraint::Constraint(std::string_view text, const std::set<std::string>& known)
    : has_counts_(text.find('*') != std::string_view::npos) {
    if (text.size() > longest_constraint)
        throw Error("--constraint or --prefer is longer than the limit of {} characters",
                    longest_constraint);
    constexpr std::string_view spellings = "&,|([)]";
    constexpr std::string_view meanings = "&&|(())";
    while (!text.empty()) {
        const auto length = std::min(text.find_first_of(spellings), text.size());
        if (length == 0) {
            tokens_.push_back({.symbol = meanings[spellings.find(text.front())]});
        } else {
            const std::string feature(trim(text.substr(0, std::min(length, text.find('*')))));
            tokens_.push_back({.feature = known.contains(feature) ? feature : ""});
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
}

bool Constraint::allows(const std::vector<std::string>& properties) const {
    if (has_counts_)
        return true; // the counts speak of some of the job's nodes, and leave the rest free
    struct Group {
        bool value = true;
        bool next_is_or = false;
        // Slurm reads from left to right: & does not bind more tightly than |.
        void add(bool operand) { value = next_is_or ? value || operand : value && operand; }
    };
    std::vector<Group> open(1);
    for (const Token& token : tokens_) {
        if (token.symbol == 0) {
            open.back().add(token.feature.empty() || has(properties, token.feature));
        } else if (token.symbol == '(') {
            open.emplace_back();
        } else if (token.symbol != ')') {
            open.back().next_is_or = token.symbol == '|';
        } else if (open.size() > 1) {
            const bool inner = open.back().value;
            open.pop_back();
            open.back().add(inner);
        }
    }
    return open.front().value;
}

bool Constraint::insists_on(const std::vector<std::string>& properties) const {
    return has_counts_ && std::ranges::any_of(tokens_, [&](const Token& token) {
               return has(properties, token.feature);
           });
}

} // namespace mortise
