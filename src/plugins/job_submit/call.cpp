#include "plugins/job_submit/call.hpp"

#include "os/user.hpp"
#include "slurm/hooks/partitions.hpp"
#include "submit/dry_run.hpp"
#include "util/error.hpp"

namespace mortise::controller {

/// Never destroyed: slurmctld's threads may still be in a hook while it exits.
Shared& shared() {
    // How long a hook waits for a file or a user's name. It does not wait again while that hangs.
    constexpr std::chrono::milliseconds patience{500};
    static auto* const instance = new Shared{.site{slurm::find_site, plugin::log_failure, patience},
                                             .daemon = DaemonLink(patience),
                                             .directory = BoundedWorker(patience),
                                             .absent{slurm::has_node, slurm::count_of_nodes}};
    return *instance;
}

std::string name_of_user(uid_t uid) {
    return shared()
        .directory.run([uid] { return user_name(uid); })
        .value_or(fmt::format("user {}", uid));
}

void rehearse(const std::optional<std::string>& job, std::uint32_t user,
              const std::function<std::string()>& decide) {
    const auto log = [&](const std::string& decision) {
        slurm_info("%s", dry_run_line(job, user, decision).c_str());
    };
    try {
        if (const std::string text = decide(); !text.empty())
            log(text);
    } catch (const Error& refusal) {
        log(fmt::format("refuse: {}", refusal.what()));
    }
}

void Call::tell_user(const char* text) {
    if (message_ != nullptr)
        slurm::set_text(*message_, text);
}

int Call::refuse(const char* reason) noexcept {
    slurm_info("mortise: refused: %s", reason);
    plugin::guarded([&] {
        tell_user(reason);
        if (index_ && metric_ != nullptr)
            shared().daemon.report_refusal(site(), metric_);
    });
    return status_;
}

} // namespace mortise::controller
