// The back of spank/fpga: describing an image, loading it before a step, and resetting after a job.
#include "os/process.hpp"
#include "pbs/core/variables.hpp"
#include "plugins/backs.hpp"
#include "plugins/card_variables.hpp"
#include "plugins/plugin.hpp"
#include "slurm/client/card_reports.hpp"
#include "slurm/client/job_updates.hpp"
#include "slurm/hooks/spank.hpp"

#include <dlfcn.h>
#include <unistd.h>

using namespace mortise;
namespace fs = std::filesystem;

namespace {

/// For the tasks to tell.
std::string& load_failure() {
    static std::string reason;
    return reason;
}

std::vector<std::string> addresses_in(const std::string& list) {
    const auto addresses = split(list, ",");
    return {addresses.begin(), addresses.end()};
}

std::vector<std::string> cards_of_step() {
    const std::string folders = slurm::text_of(compat_conf()->plugindir);
    for (const std::string_view folder : split(folders, ":"))
        if (void* gres =
                dlopen(fmt::format("{}/gres_fpga.so", folder).c_str(), RTLD_LAZY | RTLD_NOLOAD))
            if (void* getter = dlsym(gres, "mortise_cards_of_step"))
                return addresses_in(reinterpret_cast<decltype(&mortise_cards_of_step)>(getter)());
    return {};
}

/// In slurmstepd, as root.
void prepare_cards(spank_t spank) {
    fpga::Step step{.cards = cards_of_step()};
    if (step.cards.empty())
        return;
    if (step.cards.front() == plugin::unchosen_cards)
        throw Error("Slurm started the job without choosing its cards, since the controller had "
                    "just restarted: submit it again");
    gid_t* groups = nullptr;
    int group_count = 0;
    if (spank_get_item(spank, S_JOB_ID, &step.job) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_UID, &step.user.uid) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_GID, &step.user.gid) != ESPANK_SUCCESS ||
        spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &group_count) != ESPANK_SUCCESS)
        throw Error("Slurm does not say whose job this is");
    step.user.groups.assign(groups, groups + group_count);
    step.image = slurm::TaskEnvironment(spank).get(job_image_variable).value_or("");

    // slurmd sets this in its own environment, which a job cannot reach.
    const std::string node = slurm::text_of(std::getenv("SLURMD_NODENAME"));
    const fpga::CardManager manager(slurm::find_site(), node);
    if (manager.prepare(step))
        plugin::guarded([&] { slurm::publish_cards(slurm::Controller(), manager, node); });
}

void keep_failure(spank_t spank, const char* reason) {
    load_failure() = reason;
    if (std::uint32_t job = 0; spank_get_item(spank, S_JOB_ID, &job) == ESPANK_SUCCESS)
        slurm::note_failure(job, reason);
}

void stop_task(const slurm::TaskEnvironment& environment, const std::string& reason) {
    if (environment.get(pbs::shepherd_variable)) {
        environment.apply({{pbs::failure_variable, reason}});
        return;
    }
    plugin::log_failure(reason.c_str());
    _exit(1); // an error would bury the message under Slurm's own
}

/// In the epilog, whose environment comes from slurmd alone.
void release_cards(spank_t spank) {
    const auto cards = addresses_in(slurm::text_of(std::getenv(plugin::addresses_variable)));
    std::uint32_t job = 0;
    if (cards.empty() || spank_get_item(spank, S_JOB_ID, &job) != ESPANK_SUCCESS)
        return;
    const std::string node = slurm::text_of(std::getenv("SLURMD_NODENAME"));
    const fpga::CardManager manager(slurm::find_site(), node);
    for (const std::string& pci : cards)
        plugin::guarded([&] { manager.release(job, pci); });

    // In an epilog, later releases have not set up libslurm, and exit if it is called.
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&addresses_in), &self);
    const fs::path helper =
        fs::path(slurm::text_of(self.dli_fname)).replace_filename("fpga-health");
    wait_for_child(
        spawn({{helper, slurm::text_of(std::getenv("SLURM_CONF"))}, {{"SLURMD_NODENAME", node}}}),
        std::chrono::seconds(30));
}

} // namespace

int mortise_submit_image(spank_t spank, const char* image, bool is_new_job) {
    return plugin::guarded([&] {
        if (is_new_job)
            spank_job_control_setenv(
                spank, image_variable,
                encode(slurm::describe_image(image, slurm::find_site())).c_str(), 1);
        setenv(job_image_variable, fpga::anchored(image).c_str(), 1);
    });
}

int mortise_prepare_cards(spank_t spank) {
    return plugin::guarded([&] { prepare_cards(spank); },
                           [&](const char* reason) noexcept {
                               return plugin::guarded([&] { keep_failure(spank, reason); });
                           });
}

int mortise_prepare_card_task(spank_t spank) {
    return plugin::guarded([&] {
        if (!load_failure().empty())
            stop_task(slurm::TaskEnvironment(spank), load_failure());
        if (cards_of_step().empty()) // on a node without cards, Slurm does not ask gres/fpga
            for (const char* name : plugin::card_variables)
                slurm::TaskEnvironment(spank).apply({{name, std::nullopt}});
    });
}

int mortise_release_cards(spank_t spank) {
    return plugin::guarded([&] { release_cards(spank); });
}
