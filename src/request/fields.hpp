// A struct as text, by a table of its members: "nodes=2;gres=gpu:1". A member that has its default
// is left out. The text has no blank, quote, brace or '|', so it passes through sacct and comments.
#pragma once

#include "request/gres.hpp"
#include "request/image_request.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <concepts>
#include <tuple>

namespace mortise {

template <typename Owner, typename Value>
struct NamedField {
    const char* name;
    Value Owner::*member;
};
template <typename Owner, typename Value>
NamedField(const char*, Value Owner::*) -> NamedField<Owner, Value>;

template <typename Table, typename Visit>
void for_each_field(const Table& table, Visit visit) {
    std::apply([&](const auto&... fields) { (visit(fields), ...); }, table);
}

template <typename Table, typename Member>
const char* name_of_field(const Table& table, Member member) {
    const char* name = nullptr;
    for_each_field(table, [&](const auto& field) {
        if constexpr (std::same_as<decltype(field.member), Member>)
            name = field.member == member ? field.name : name;
    });
    return name;
}

std::string value_as_text(std::uint64_t count);
std::string value_as_text(const std::string& text);
std::string value_as_text(const std::vector<Gres>& list);
/// Only the shells that it fits: anybody may read the text, and the image may be private.
std::string value_as_text(const ImageRequest& image);
template <typename Value>
std::string value_as_text(const std::optional<Value>& value) {
    return value_as_text(*value);
}

void read_value(std::string_view text, std::string& value);
void read_value(std::string_view text, std::vector<Gres>& list);
void read_value(std::string_view text, ImageRequest& image);
template <std::unsigned_integral Count>
void read_value(std::string_view text, Count& value) {
    const auto count = parse_count(text);
    if (!count || *count > std::numeric_limits<Count>::max())
        throw Error("{} is not a count", quote(text));
    value = static_cast<Count>(*count);
}
template <typename Value>
void read_value(std::string_view text, std::optional<Value>& value) {
    read_value(text, value.emplace());
}

template <typename Owner, typename Table>
std::string encode_fields(const Owner& owner, const Table& table) {
    const Owner unset;
    std::string text;
    for_each_field(table, [&](const auto& field) {
        if (owner.*field.member != unset.*field.member)
            text.append(text.empty() ? "" : ";")
                .append(field.name)
                .append("=")
                .append(value_as_text(owner.*field.member));
    });
    return text;
}

/// It passes over a name that the table lacks, and throws on a value that it cannot read.
template <typename Owner, typename Table>
Owner decode_fields(std::string_view text, const Table& table) {
    Owner owner;
    for (const std::string_view entry : split(text, ";")) {
        const std::string_view name = entry.substr(0, entry.find('='));
        for_each_field(table, [&](const auto& field) {
            if (name == field.name && name.size() < entry.size())
                read_value(entry.substr(name.size() + 1), owner.*field.member);
        });
    }
    return owner;
}

} // namespace mortise
