#include "pbs/core/failure.hpp"

#include <algorithm>
#include <array>

namespace mortise::pbs {

std::string_view text_of(Code code) {
    using Entry = std::pair<Code, std::string_view>;
    static constexpr auto texts = std::to_array<Entry>({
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

std::string Failure::message() const {
    const std::string_view text = text_of(code_);
    const std::string_view detail = what();
    return fmt::format("{}{}{}", text, text.empty() || detail.empty() ? "" : " MSG=", detail);
}

} // namespace mortise::pbs
