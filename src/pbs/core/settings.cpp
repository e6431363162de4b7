#include "pbs/core/settings.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/values.hpp"

namespace mortise::pbs {

Settings settings_of(const Attributes& attributes) {
    const auto text = [&](const std::string& name) {
        return attributes.contains(name) ? std::optional(attributes.get(name)) : std::nullopt;
    };
    const auto resource = [&](const char* name) {
        return text(std::string(attribute::wanted) + name);
    };
    Settings settings{.name = text(attribute::name),
                      .account = text(attribute::account),
                      .qos = resource("qos"),
                      .reservation = resource("advres"),
                      .mail_points = text(attribute::mail_points),
                      .mail_users = text(attribute::mail_users)};
    if (settings.mail_users && !settings.mail_points)
        settings.mail_points = "a";
    if (const auto array = text(attribute::array)) {
        const auto [indices, limit] = parse_ranges(*array);
        settings.array = limit > 0 ? fmt::format("{}%{}", indices, limit) : indices;
    }
    if (const auto time = text(attribute::start_time))
        settings.start_time = std::stoll(*time);
    if (const auto walltime = resource("walltime"))
        settings.time_limit = std::chrono::ceil<std::chrono::minutes>(parse_time(*walltime));
    if (const auto priority = text(attribute::priority))
        settings.priority = std::stoi(*priority);
    if (const auto rerunnable = text(attribute::rerunnable))
        settings.rerunnable = *rerunnable == "True";
    if (attributes.contains(attribute::fault_tolerant))
        settings.fault_tolerant = true;
    if (attributes.contains(attribute::hold))
        settings.hold = Hold::user;
    return settings;
}

void check_walltime(std::chrono::seconds walltime, const Queue& queue) {
    if (queue.max_walltime && walltime > *queue.max_walltime)
        throw Failure(Code::over_limit,
                      "walltime {} is more than queue {} allows: ask for at most {}",
                      format_time(walltime), queue.name, format_time(*queue.max_walltime));
}

} // namespace mortise::pbs
