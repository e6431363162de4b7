// spank/fpga: the --fpga-image option, loading before a step, and resetting after a job.
#include "pbs/variables.hpp"
#include "plugins/card_variables.hpp"
#include "plugins/plugin.hpp"
#include "slurm/card_reports.hpp"
#include "slurm/spank.hpp"
#include "system/process.hpp"

#include <dlfcn.h>
#include <unistd.h>

using namespace mortise;
namespace fs = std::filesystem;

namespace {

struct State {
    std::optional<std::string> option;
    std::string failure; ///< of the load, for the tasks to tell
};

State& state() {
    static State instance;
    return instance;
}

int take_option(int /*option*/, const char* value, int /*remote*/) {
    return plugin::guarded([&] { state().option = slurm::text_of(value); });
}

bool is_step_of_existing_job() {
    return spank_context() == S_CTX_LOCAL && std::getenv("SLURM_JOB_ID") != nullptr;
}

/// In sbatch, salloc and srun.
void submit_image(spank_t spank) {
    const auto& value = state().option;
    if (!value)
        return;
    if (!is_step_of_existing_job())
        spank_job_control_setenv(spank, image_variable,
                                 encode(slurm::describe_image(*value, slurm::find_site())).c_str(),
                                 1);
    setenv(job_image_variable, fpga::anchored(*value).c_str(), 1);
}

std::vector<std::string> addresses_in(const std::string& list) {
    const auto addresses = split(list, ",");
    return {addresses.begin(), addresses.end()};
}

std::vector<std::string> cards_of_step() {
    const std::string folders = slurm::text_of(slurm_conf.plugindir);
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
    const fpga::Keeper keeper(slurm::find_site(), node);
    if (keeper.prepare(step))
        plugin::guarded([&] { slurm::publish_cards(slurm::Controller(), keeper, node); });
}

void keep_failure(spank_t spank, const char* reason) {
    state().failure = reason;
    if (std::uint32_t job = 0; spank_get_item(spank, S_JOB_ID, &job) == ESPANK_SUCCESS)
        slurm::Controller().note_failure(job, reason);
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
    const fpga::Keeper keeper(slurm::find_site(), node);
    for (const std::string& pci : cards)
        plugin::guarded([&] { keeper.release(job, pci); });

    // In an epilog, later releases have not set up libslurm, and exit if it is called.
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&take_option), &self);
    const fs::path helper =
        fs::path(slurm::text_of(self.dli_fname)).replace_filename("fpga-health");
    wait_for_child(
        spawn({{helper, slurm::text_of(std::getenv("SLURM_CONF"))}, {{"SLURMD_NODENAME", node}}}),
        std::chrono::seconds(30));
}

} // namespace

// No hook on a node returns an error, since Slurm would drain the node for it.
extern "C" {

extern const char plugin_name[] = "fpga";
extern const char plugin_type[] = "spank";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;
extern const std::uint32_t spank_plugin_version = 1;

int slurm_spank_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    if (spank_context() == S_CTX_SLURMD || spank_context() == S_CTX_JOB_SCRIPT)
        return SLURM_SUCCESS;
    // A job that is submitted from another has neither its cards nor its image.
    if (spank_context() != S_CTX_REMOTE && !is_step_of_existing_job()) {
        unsetenv(job_image_variable);
        for (const char* name : plugin::card_variables)
            unsetenv(name);
    }
    return plugin::guarded([&] {
        slurm::add_option(
            spank,
            {"fpga", "fpga-image", "NAME|FILE", "The image to load on the job's FPGA cards."},
            take_option);
    });
}

int slurm_spank_init_post_opt(spank_t spank, int /*count*/, char** /*arguments*/) {
    if (spank_context() != S_CTX_REMOTE)
        return plugin::guarded([&] { submit_image(spank); });
    return plugin::guarded([&] { prepare_cards(spank); },
                           [&](const char* reason) noexcept {
                               plugin::guarded([&] { keep_failure(spank, reason); });
                               return SLURM_SUCCESS;
                           });
}

int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    return plugin::guarded([&] {
        if (!state().failure.empty())
            stop_task(slurm::TaskEnvironment(spank), state().failure);
        if (cards_of_step().empty()) // on a node without cards, Slurm does not ask gres/fpga
            for (const char* name : plugin::card_variables)
                slurm::TaskEnvironment(spank).apply({{name, std::nullopt}});
    });
}

int slurm_spank_job_epilog(spank_t spank, int /*count*/, char** /*arguments*/) {
    plugin::guarded([&] { release_cards(spank); });
    return SLURM_SUCCESS;
}
}
