// Looks after a node's cards outside any step: for HealthCheckProgram, and before and after a job.
// slurmd gives such a program only the node's name, so a slurm.conf that is not where Slurm looks
// by default must be named.
#include "os/process.hpp"
#include "slurm/client/card_jobs.hpp"
#include "slurm/client/card_reports.hpp"
#include "slurm/client/job_list.hpp"
#include "slurm/client/job_updates.hpp"
#include "slurm/common/site_search.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

namespace {

using namespace mortise;
using namespace std::chrono_literals;

int reporting_errors(const std::function<void()>& work) try {
    work();
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "mortise: %s\n", failure.what());
    return 1;
}

/// Slurm must not wait for a tool, which goes on in a session of its own once `patience` runs out.
/// Whoever needs the card next waits for its lock.
int wait_at_most(std::chrono::milliseconds patience, const std::function<void()>& work) {
    const MemoryFile errors;
    const pid_t child = checked(fork(), "start a process");
    if (child == 0) {
        setsid();
        dup2(errors.number(), STDOUT_FILENO);
        dup2(errors.number(), STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        _exit(reporting_errors(work));
    }
    int status = 0;
    wait_until([&] { return waitpid(child, &status, WNOHANG) == child; }, patience);
    std::fputs(errors.content().c_str(), stderr);
    return status == 0 ? 0 : 1;
}

void check_health(const slurm::Controller& controller, const std::string& node) {
    const fpga::CardManager manager(slurm::find_site(), node);
    slurm::publish_cards(controller, manager);
    if (manager.try_failed_cards(slurm::is_loaded_somewhere))
        slurm::publish_cards(controller, manager);
}

void claim(const std::string& node, const fpga::Step& job) {
    const fpga::CardManager manager(slurm::find_site(), node, slurm::watch_for_end(job.job));
    try {
        manager.claim(job);
    } catch (const std::exception& failure) {
        bool is_requeued = false;
        reporting_errors([&] {
            is_requeued = slurm::give_up_run(manager, job.job, failure.what(),
                                             dynamic_cast<const fpga::CardFailure*>(&failure));
        });
        if (const auto listed = is_requeued ? std::nullopt : slurm::find_job(job.job))
            slurm::cancel(*listed);
        throw;
    }
}

void release(const slurm::Controller& controller, const std::string& node, const fpga::Step& job) {
    const fpga::CardManager manager(slurm::find_site(), node);
    manager.release(job, slurm::is_loaded_somewhere);
    slurm::publish_cards(controller, manager);
}

int act(const std::vector<std::string>& words) {
    const char* node = std::getenv("SLURMD_NODENAME");
    if (node == nullptr || (words.size() > 1 && words.size() != 5))
        throw Error("usage: SLURMD_NODENAME=NODE fpga-health [SLURM_CONF [before|after JOB UID "
                    "ADDRESSES]]");
    const slurm::Controller controller(words.empty() ? "" : words[0]);
    if (words.size() <= 1)
        return wait_at_most(20s, [&] { check_health(controller, node); });

    const auto addresses = split(words[4], ",");
    const fpga::Step job{.job = static_cast<std::uint32_t>(std::stoul(words[2])),
                         .user = {.uid = static_cast<uid_t>(std::stoul(words[3]))},
                         .cards = {addresses.begin(), addresses.end()}};
    const slurm::Configuration configuration = controller.configuration();
    if (words[1] == "after")
        return wait_at_most(std::chrono::milliseconds(configuration.kill_wait) / 2,
                            [&] { release(controller, node, job); });
    // Otherwise its first step does this, and knows whether an image will cover the last design.
    if (configuration.contains_logins)
        claim(node, job);
    return 0;
}

} // namespace

int main(int count, char** arguments) {
    int status = 1;
    reporting_errors([&] { status = act({arguments + 1, arguments + count}); });
    return status;
}
