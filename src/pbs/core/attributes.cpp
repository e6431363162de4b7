#include "pbs/core/attributes.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/words.hpp"
#include "util/strings.hpp"

namespace mortise::pbs {
namespace {

constexpr std::string_view command_mark = "qsub: ";
constexpr std::string_view comment_mark = "#PBS: ";

std::string encode(const Attributes& attributes) {
    std::string text;
    for (const auto& [name, value] : attributes)
        text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, shell_word(value));
    return text;
}

Attributes decode(std::string_view text) {
    Attributes attributes;
    try {
        for (const std::string& word : split_words(text))
            if (const auto equals = word.find('='); equals != std::string::npos)
                attributes[word.substr(0, equals)] = word.substr(equals + 1);
    } catch (const Failure&) {
        return {};
    }
    return attributes;
}

Attributes updates(std::string_view comment) {
    const auto mark = comment.find(comment_mark);
    return mark == std::string_view::npos ? Attributes{}
                                          : decode(comment.substr(mark + comment_mark.size()));
}

} // namespace

std::string Attributes::get(std::string_view name, std::string_view otherwise) const {
    const auto found = find(name);
    return found != end() ? found->second : std::string(otherwise);
}

std::string Attributes::resource(std::string_view name) const {
    return get(fmt::format("{}{}", attribute::wanted, name));
}

Attributes Attributes::under(std::string_view prefix) const {
    Attributes inner;
    for (auto entry = lower_bound(prefix); entry != end() && entry->first.starts_with(prefix);
         ++entry)
        inner[entry->first.substr(prefix.size())] = entry->second;
    return inner;
}

void Attributes::override_with(const Attributes& stronger) {
    for (const auto& [name, value] : stronger)
        insert_or_assign(name, value);
}

std::string format_command(const Attributes& attributes) {
    return std::string(command_mark) + encode(attributes);
}

bool is_from_qsub(std::string_view command) {
    return command.starts_with(command_mark);
}

Attributes read_attributes(std::string_view command, std::string_view comment) {
    Attributes attributes =
        is_from_qsub(command) ? decode(command.substr(command_mark.size())) : Attributes{};
    attributes.override_with(updates(comment));
    return attributes;
}

std::string amend_comment(std::string_view comment, const Attributes& changes) {
    Attributes all = updates(comment);
    all.override_with(changes);
    const std::string_view others = comment_of_others(comment);
    return fmt::format("{}{}{}{}", others, others.empty() ? "" : " ", comment_mark, encode(all));
}

std::string_view comment_of_others(std::string_view comment) {
    return trim(comment.substr(0, comment.find(comment_mark)));
}

} // namespace mortise::pbs
