#include "site/section.hpp"

#include "util/strings.hpp"

#include <algorithm>

namespace mortise {

namespace {

/// Administrators reach for Slurm's words, which are no misspellings of ours.
std::string likely_key(const std::string& key, const std::vector<std::string>& known) {
    for (const auto& [theirs, ours] : {std::pair("feature", "properties"),
                                       {"partition", "queues"},
                                       {"gres", "gpus"},
                                       {"realmem", "memory"},
                                       {"maxtime", "max_walltime"}})
        if (key.starts_with(theirs) && std::ranges::count(known, ours) > 0)
            return ours;
    return nearest(key, known);
}

} // namespace

void Field::fail(std::string_view problem) const {
    const toml::source_region& place = node_->source();
    throw Error("{}:{}: {}{}{}", place.path ? *place.path : "", place.begin.line, key_,
                key_.empty() ? "" : ": ", problem);
}

std::string Field::text() const {
    if (const auto* string = node_->as_string())
        return std::string(trim(string->get()));
    if (const auto* integer = node_->as_integer())
        return std::to_string(integer->get());
    if (const auto* real = node_->as_floating_point())
        return fmt::format("{}", real->get());
    if (const auto* time = node_->as_time())
        return fmt::format("{}:{:02}:{:02}", time->get().hour, time->get().minute,
                           time->get().second);
    fail("must be one number, or one text in quotes");
}

std::string Field::word() const {
    return parse(checked_word);
}

std::string Field::key_as_word() const {
    return parse(checked_word, key_);
}

std::string Field::path(const std::filesystem::path& folder) const {
    return parse([&](const std::string& text) {
        return plain_path(std::filesystem::absolute(folder / text).lexically_normal().string());
    });
}

unsigned Field::number(unsigned least, unsigned most) const {
    const auto value = parse_count(text());
    if (!value || *value < least || *value > most)
        fail(fmt::format("{} is not allowed: use a whole number from {} to {}", quote(text()),
                         least, most));
    return static_cast<unsigned>(*value);
}

double Field::real(double least, double most) const {
    const auto value = parse_real(text());
    if (!value || *value < least || *value > most)
        fail(fmt::format("{} is not allowed: use a number from {} to {}, such as 0.5",
                         quote(text()), least, most));
    return *value;
}

bool Field::flag() const {
    constexpr std::array<std::string_view, 4> words{"false", "true", "no", "yes"};
    const auto* value = node_->as_boolean();
    return value != nullptr ? value->get() : choice(words) % 2 == 1;
}

std::size_t Field::choice(std::span<const std::string_view> choices) const {
    const auto found = std::ranges::find(choices, lower_case(text()));
    if (found == choices.end())
        fail(fmt::format("{} is not one of {}; did you mean {}?", quote(text()),
                         fmt::join(choices, ", "),
                         quote(nearest(text(), {choices.begin(), choices.end()}))));
    return static_cast<std::size_t>(found - choices.begin());
}

std::vector<Field> Field::items() const {
    const toml::array* array = node_->as_array();
    if (array == nullptr)
        return {*this};
    std::vector<Field> result;
    for (const toml::node& item : *array)
        result.emplace_back(item, key_);
    return result;
}

std::vector<Field> Field::entries() const {
    const toml::table* table = node_->as_table();
    if (table == nullptr)
        fail(fmt::format("must be a table of names: write {0} = {{ NAME = ... }} or [{0}.NAME]",
                         key_));
    std::vector<Field> result;
    for (const auto& [name, value] : *table)
        result.emplace_back(value, printable(name.str()));
    return result;
}

Section::Section(const Field& table, const std::vector<std::string>& known) : table_(table) {
    const toml::table* entries = table.node_->as_table();
    if (entries == nullptr)
        table.fail(fmt::format("must be a table, with keys among {}", fmt::join(known, ", ")));
    for (const auto& [spelling, value] : *entries) {
        std::string key = lower_case(spelling.str());
        std::ranges::replace(key, '-', '_');
        const Field field(value, printable(spelling.str()));
        if (std::ranges::count(known, key) == 0)
            field.fail(fmt::format("unknown key; did you mean {}? The keys allowed here are {}",
                                   quote(likely_key(key, known)), fmt::join(known, ", ")));
        if (!fields_.emplace(key, field).second)
            field.fail(fmt::format("repeats {} in another spelling: keep one", quote(key)));
    }
}

std::optional<Field> Section::find(const std::string& key) const {
    const auto found = fields_.find(key);
    return found == fields_.end() ? std::nullopt : std::optional(found->second);
}

Field Section::require(const std::string& key, std::string_view example) const {
    const auto field = find(key);
    if (!field)
        table_.fail(
            fmt::format("{} is missing: add one, such as {} = {}", quote(key), key, example));
    return *field;
}

std::vector<Field> Section::entries(const std::string& key) const {
    const auto field = find(key);
    return field ? field->entries() : std::vector<Field>{};
}

std::vector<Field> Section::items(const std::string& key) const {
    const auto field = find(key);
    return field ? field->items() : std::vector<Field>{};
}

} // namespace mortise
