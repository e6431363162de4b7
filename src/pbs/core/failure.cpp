#include "pbs/core/failure.hpp"

#include <algorithm>
#include <array>

namespace mortise::pbs {

std::string_view text_of(Code code) {
    using Entry = std::pair<Code, std::string_view>;
    static constexpr auto texts = std::to_array<Entry>({
        {Code::finished, "Job has finished, use -x or -H to obtain historical job information"},
        {Code::unknown_job, "Unknown Job Id Error"},
        {Code::not_permitted, "Unauthorized Request"},
        {Code::system, "System error"},
        {Code::unknown_signal, "Unknown/illegal signal name"},
        {Code::bad_value, "Illegal attribute or resource value"},
        {Code::running, "Cannot modify attribute while job running"},
        {Code::wrong_state, "Request invalid for state of job"},
        {Code::unknown_queue, "Unknown queue"},
        {Code::queue_disabled, "Queue is not enabled"},
        {Code::unsupported, "No support for requested service"},
        {Code::unknown_resource, "Unknown resource type"},
        {Code::over_limit, "Job exceeds queue resource limits"},
        {Code::not_rerunnable, "job is not rerunnable"},
        {Code::queue_full, "Maximum number of jobs already in queue"},
        {Code::bad_account, "Invalid Account"},
        {Code::bad_dependency, "Invalid Job Dependency"},
        {Code::unknown_node, "Unknown node"},
        {Code::user_limit, "Maximum number of jobs already in queue for user"},
    });
    const auto* found = std::ranges::find(texts, code, &Entry::first);
    return found != texts.end() ? found->second : "";
}

namespace {

std::string_view pro_text_of(Code code) {
    switch (code) {
    case Code::unknown_job:
        return "Unknown Job Id";
    case Code::unknown_resource:
        return "Unknown resource";
    case Code::over_limit:
        return "Job violates queue and/or server resource limits";
    default:
        return text_of(code);
    }
}

} // namespace

std::string Failure::message(bool is_pro) const {
    const std::string_view text = is_pro ? pro_text_of(code_) : text_of(code_);
    const std::string_view detail = what();
    const std::string_view gap = is_pro ? ": " : " MSG=";
    return fmt::format("{}{}{}", text, text.empty() || detail.empty() ? "" : gap, detail);
}

int Failure::exit_code(bool is_pro) const {
    // TORQUE has two more errors before `system`, and one of its own for a user's limit.
    const int code =
        static_cast<int>(is_pro && code_ == Code::user_limit ? Code::queue_full : code_);
    return is_pro && code_ >= Code::system ? code - 2 : code;
}

} // namespace mortise::pbs
