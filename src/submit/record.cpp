#include "submit/record.hpp"

#include "request/request_fields.hpp"

#include <algorithm>

namespace mortise {
namespace {

// Each part is a word KEY=VALUE. Another version of a part would have another key.
constexpr std::string_view submitted_key = "mortise:v1=";
constexpr std::string_view commitment_key = "mortise:hold=";
constexpr std::string_view unfunded_key = "mortise:unfunded=";
constexpr std::string_view own_hold_key = "mortise:user-hold=";
constexpr std::string_view waived_key = "mortise:waived=";
constexpr std::string_view stopped_key = "mortise:stopped=";
constexpr std::string_view fixed_key = "mortise:priority=";
constexpr std::string_view failure_key = "mortise:failure=";

/// slurmdbd has 64 KiB for the whole comment, and users choose the length of their node lists.
constexpr std::size_t longest_submitted = 8192;
constexpr std::size_t longest_failure = 300;

constexpr auto block_fields = std::tuple{
    NamedField{"whole-nodes", &BlockPlan::whole_nodes},
    NamedField{"meets-prefer", &BlockPlan::can_meet_preference},
    NamedField{"nodes", &BlockPlan::nodes},
    NamedField{"blocks", &BlockPlan::blocks},
    NamedField{"tasks-per-block", &BlockPlan::tasks_per_block},
    NamedField{"task-per-core", &BlockPlan::one_task_per_core},
    NamedField{"ntasks-per-core", &BlockPlan::tasks_per_core},
    NamedField{"thread-per-core", &BlockPlan::one_thread_per_core},
    NamedField{"mem", &BlockPlan::memory},
    NamedField{"gres", &BlockPlan::gres_per_node},
    NamedField{"gres-per-socket", &BlockPlan::gres_per_socket},
    NamedField{"gres-per-job", &BlockPlan::gres_per_job},
    NamedField{"enforce-binding", &BlockPlan::enforce_binding},
    NamedField{"cores-per-socket", &BlockPlan::cores_per_block},
};

constexpr auto keep_fields = std::tuple{
    NamedField{"mem-per-cpu", &KeepPlan::memory_per_cpu},
    NamedField{"nodes", &KeepPlan::nodes},
    NamedField{"ntasks-per-node", &KeepPlan::tasks_per_node},
    NamedField{"ntasks", &KeepPlan::tasks},
    NamedField{"hides-tasks", &KeepPlan::hides_tasks},
    NamedField{"cpus-per-task", &KeepPlan::cpus_per_task},
    NamedField{"replaces-gres", &KeepPlan::replaces_gres},
    NamedField{"gres-per-job", &KeepPlan::gres_per_job},
    NamedField{"gres", &KeepPlan::gres_per_node},
    NamedField{"gres-per-task", &KeepPlan::gres_per_task},
};

constexpr auto budget_fields = std::tuple{NamedField{"exclude", &Submitted::unfunded_nodes}};

/// "request{...}blocks{...}".
std::string encode_submitted(const Submitted& submitted) {
    std::string layout;
    if (const auto* blocks = std::get_if<BlockPlan>(&submitted.layout))
        layout = "blocks{" + encode_fields(*blocks, block_fields) + "}";
    if (const auto* keep = std::get_if<KeepPlan>(&submitted.layout))
        layout = "keep{" + encode_fields(*keep, keep_fields) + "}";
    if (!submitted.request)
        return layout;
    std::string whole = "request{" + encode(*submitted.request) + "}" + layout;
    if (!submitted.unfunded_nodes.empty())
        whole += "budget{" + encode_fields(submitted, budget_fields) + "}";
    return whole.size() <= longest_submitted ? whole : layout;
}

Submitted decode_submitted(std::string_view text) try {
    Submitted submitted;
    for (const std::string_view section : split(text, "}")) {
        const std::string_view name = section.substr(0, section.find('{'));
        const std::string_view fields = section.substr(std::min(name.size() + 1, section.size()));
        if (name == "request")
            submitted.request = decode_request(fields);
        else if (name == "blocks")
            submitted.layout = decode_fields<BlockPlan>(fields, block_fields);
        else if (name == "keep")
            submitted.layout = decode_fields<KeepPlan>(fields, keep_fields);
        else if (name == "budget")
            submitted.unfunded_nodes =
                decode_fields<Submitted>(fields, budget_fields).unfunded_nodes;
    }
    return submitted;
} catch (const Error&) {
    return {};
}

/// It quotes a user's file names, which must not pass for another part, or for sacct's separator.
std::string encode_failure(const ImageFailure& failure) {
    std::string text = failure.text.substr(0, longest_failure);
    std::ranges::replace(text, '"', '\'');
    std::ranges::replace_if(
        text,
        [](unsigned char letter) {
            return letter == '=' || letter == '|' || letter < ' ' || letter > '~';
        },
        '?');
    return fmt::format(R"({}"{}")", failure.restarts, text);
}

std::optional<unsigned> restarts_in(std::string_view text) {
    const auto count = parse_count(text);
    return count ? std::optional(static_cast<unsigned>(*count)) : std::nullopt;
}

budget::HeldBy hold_in(std::string_view text) {
    using budget::HeldBy;
    return text.empty() ? HeldBy::nobody : text == "1" ? HeldBy::user : HeldBy::administrator;
}

std::optional<ImageFailure> decode_failure(std::string_view text) {
    const auto parts = split(text, "\"");
    const auto restarts = parts.size() == 2 ? restarts_in(parts[0]) : std::nullopt;
    return restarts ? std::optional(ImageFailure{*restarts, std::string(parts[1])}) : std::nullopt;
}

/// A value ends by its own form, since a site's plugin may append to the comment without a blank.
std::size_t length_of_value(std::string_view key, std::string_view rest) {
    if (key == submitted_key)
        return rest.substr(0, rest.find(' ')).rfind('}') + 1;
    if (key == failure_key)
        return rest.find('"', rest.find('"') + 1) + 1;
    return rest.find_first_not_of("0123456789abcdef");
}

/// Removes a part from the comment, and returns its value.
std::string take_part(std::string& comment, std::string_view key) {
    const std::size_t start = comment.rfind(key);
    if (start == std::string::npos)
        return "";
    const std::string_view rest = std::string_view(comment).substr(start + key.size());
    std::string value(rest.substr(0, length_of_value(key, rest)));
    const std::size_t gap = start > 0 && comment[start - 1] == ' ' ? 1 : 0;
    comment.erase(start - gap, gap + key.size() + value.size());
    return value;
}

void set_part(std::string& comment, std::string_view key, std::string_view value) {
    take_part(comment, key);
    comment = trim(comment);
    if (!value.empty())
        comment.append(comment.empty() ? "" : " ").append(key).append(value);
}

} // namespace

budget::Funding read_funding(std::string comment) {
    return {take_part(comment, commitment_key), restarts_in(take_part(comment, unfunded_key)),
            hold_in(take_part(comment, own_hold_key)), restarts_in(take_part(comment, waived_key)),
            static_cast<std::int64_t>(parse_count(take_part(comment, stopped_key)).value_or(0))};
}

JobRecord read_record(std::string comment) {
    return {.submitted = decode_submitted(take_part(comment, submitted_key)),
            .funding = read_funding(comment),
            .failure = decode_failure(take_part(comment, failure_key)),
            .has_fixed_priority = has_fixed_priority(comment)};
}

bool has_fixed_priority(std::string_view comment) {
    return comment.find(fixed_key) != std::string_view::npos;
}

std::string keeping_submission(std::string new_comment, const JobRecord& record) {
    set_part(new_comment, submitted_key, encode_submitted(record.submitted));
    const budget::Funding& funding = record.funding;
    const auto set_count = [&](std::string_view key, std::optional<unsigned> count) {
        set_part(new_comment, key, count ? std::to_string(*count) : "");
    };
    const auto set_number = [&](std::string_view key, std::int64_t number) {
        set_part(new_comment, key, number != 0 ? std::to_string(number) : "");
    };
    set_part(new_comment, commitment_key, funding.commitment);
    set_count(unfunded_key, funding.unfunded_at);
    set_number(own_hold_key, static_cast<int>(funding.own_hold));
    set_count(waived_key, funding.waived_at);
    set_number(stopped_key, funding.stopped_run);
    set_number(fixed_key, record.has_fixed_priority ? 1 : 0);
    return new_comment;
}

std::string with_record(std::string comment, const JobRecord& record) {
    comment = keeping_submission(std::move(comment), record);
    set_part(comment, failure_key, record.failure ? encode_failure(*record.failure) : "");
    return comment;
}

} // namespace mortise
