// The back of spank/fpga: describing an image, loading it before a step, and resetting after a job.
#include "os/process.hpp"
#include "pbs/core/variables.hpp"
#include "plugins/backs.hpp"
#include "plugins/card_variables.hpp"
#include "plugins/plugin.hpp"
#include "site/site_file.hpp"
#include "slurm/client/card_jobs.hpp"
#include "slurm/client/card_reports.hpp"
#include "slurm/client/job_list.hpp"
#include "slurm/client/job_updates.hpp"
#include "slurm/hooks/spank.hpp"
#include "slurmconf/plugin_names.hpp"

#include <dlfcn.h>
#include <unistd.h>

using namespace mortise;
namespace fs = std::filesystem;

namespace {

/// What a step's later hooks need of its first.
struct StepState {
    std::string failure; ///< for the tasks to tell
    bool is_requeued = false;
    std::vector<Descriptor> in_use;
    std::uint32_t ended_tasks = 0;
};

StepState& step_state() {
    static StepState state;
    return state;
}

template <typename Value>
Value item(spank_t spank, spank_item_t which) {
    Value value{};
    if (spank_get_item(spank, which, &value) != ESPANK_SUCCESS)
        throw Error("Slurm does not say whose job this is");
    return value;
}

/// slurmd sets this in its own environment, which a job cannot reach.
std::string node_name() {
    return slurm::text_of(std::getenv("SLURMD_NODENAME"));
}

std::vector<std::string> addresses_in(const std::string& list) {
    const auto addresses = split(list, ",");
    return {addresses.begin(), addresses.end()};
}

std::vector<std::string> cards_of_step() {
    const std::string folders = slurm::text_of(compat_conf()->plugindir);
    for (const std::string_view folder : split(folders, ":"))
        if (void* gres = dlopen(fmt::format("{}/{}", folder, slurmconf::gres_plugin).c_str(),
                                RTLD_LAZY | RTLD_NOLOAD))
            if (void* getter = dlsym(gres, "mortise_cards_of_step"))
                return addresses_in(reinterpret_cast<decltype(&mortise_cards_of_step)>(getter)());
    return {};
}

fpga::Step read_step(spank_t spank) {
    const auto id = item<std::uint32_t>(spank, S_JOB_STEPID);
    const slurm::TaskEnvironment environment(spank);
    fpga::Step step{.job = item<std::uint32_t>(spank, S_JOB_ID),
                    .user = {item<uid_t>(spank, S_JOB_UID), item<gid_t>(spank, S_JOB_GID)},
                    .cards = cards_of_step(),
                    .image = environment.get(step_image_variable).value_or(""),
                    .is_script = id == SLURM_BATCH_SCRIPT || id == SLURM_INTERACTIVE_STEP};
    step.names_image = !step.image.empty();
    if (step.names_image && step.cards.empty())
        throw Error("the step's image needs a card to be loaded on: add --gres=fpga:1");
    if (step.cards.empty())
        return step;
    if (step.cards.front() == plugin::unchosen_cards)
        throw Error("Slurm started the job without choosing its cards, since the controller had "
                    "just restarted: submit it again");
    gid_t* groups = nullptr;
    int group_count = 0;
    if (spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &group_count) != ESPANK_SUCCESS)
        throw Error("Slurm does not say which groups the job has");
    step.user.groups.assign(groups, groups + group_count);
    if (!step.names_image)
        step.image = image_of_component(environment.get(job_image_variable).value_or(""), [&] {
            return slurm::find_job(step.job).value().het_offset;
        });
    return step;
}

/// In slurmstepd, as root.
void prepare_cards(spank_t spank) {
    if (item<std::uint32_t>(spank, S_JOB_STEPID) == SLURM_EXTERN_CONT)
        return;
    const fpga::Step step = read_step(spank);
    if (step.cards.empty())
        return;
    const fpga::CardManager manager(slurm::find_site(), node_name(),
                                    slurm::watch_for_end(step.job));
    StepState& state = step_state();
    try {
        fpga::Prepared prepared = manager.prepare(step);
        state.in_use = std::move(prepared.in_use);
        if (prepared.has_news)
            plugin::guarded([&] { slurm::publish_cards(slurm::Controller(), manager); });
    } catch (const Error& error) {
        state.failure = step.image.empty()
                            ? error.what()
                            : fmt::format("image \"{}\": {}", printable(step.image), error.what());
        // Every user can read the note.
        const std::string note = fpga::names_a_file(step.image) ? error.what() : state.failure;
        plugin::guarded([&] {
            state.is_requeued = slurm::give_up_run(manager, step.job, note,
                                                   dynamic_cast<const fpga::CardFailure*>(&error));
        });
    }
}

void keep_failure(spank_t spank, const char* reason) {
    step_state().failure = reason;
    if (const auto job = slurm::find_job(item<std::uint32_t>(spank, S_JOB_ID)))
        slurm::note_failure(*job, reason);
}

void stop_task(const slurm::TaskEnvironment& environment, const StepState& state) {
    if (!state.is_requeued && environment.get(pbs::shepherd_variable)) {
        environment.apply({{pbs::failure_variable, state.failure}});
        return;
    }
    plugin::log_failure(
        (state.failure + (state.is_requeued ? "; the job is requeued" : "")).c_str());
    _exit(1); // an error would bury the message under Slurm's own
}

/// In a prolog or an epilog, whose environment comes from slurmd alone. There, later releases have
/// not set up libslurm, and exit if it is called.
void run_helper(spank_t spank, const char* moment) {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&addresses_in), &self);
    const fs::path helper =
        fs::path(slurm::text_of(self.dli_fname)).replace_filename("fpga-health");
    const MemoryFile errors;
    const pid_t child = spawn({{helper, slurm::text_of(std::getenv("SLURM_CONF")), moment,
                                std::to_string(item<std::uint32_t>(spank, S_JOB_ID)),
                                std::to_string(item<uid_t>(spank, S_JOB_UID)),
                                slurm::text_of(std::getenv(plugin::addresses_variable))},
                               {{"SLURMD_NODENAME", node_name()}},
                               errors.path()});
    if (wait_for_child(child, std::chrono::hours(1)) != 0) // it has deadlines of its own
        throw Error("{} a job: {}", moment, trim(errors.content()));
}

void submit_image(spank_t spank, const std::string& value, unsigned component) {
    const Site site = load_site(slurm::find_site());
    const fpga::Store store(site, slurm::find_site());
    const std::string image = store.anchored(value);
    if (image.empty()) { // sbatch and salloc keep those of the component before
        spank_job_control_unsetenv(spank, image_variable);
        spank_job_control_unsetenv(spank, image_source_variable);
    } else {
        spank_job_control_setenv(spank, image_variable,
                                 encode(slurm::describe_image(image, site, store)).c_str(), 1);
        spank_job_control_setenv(spank, image_source_variable, image.c_str(), 1);
    }
    const std::string earlier = slurm::text_of(std::getenv(job_image_variable));
    setenv(job_image_variable, with_component(earlier, component, image).c_str(), 1);
}

/// A plugin is not told which of its job's components a part of a step is for.
void name_step_image(const std::string& value, unsigned component) {
    const std::string image =
        fpga::Store(load_site(slurm::find_site()), slurm::find_site()).anchored(value);
    if (component > 0 && image != slurm::text_of(std::getenv(step_image_variable)))
        throw Error("the parts of one step cannot differ in --fpga-image: name the images with "
                    "the job's components, or start a step for each");
    setenv(step_image_variable, image.c_str(), 1);
}

} // namespace

int mortise_submit_image(spank_t spank, const char* image, unsigned component) {
    return plugin::guarded([&] { submit_image(spank, image, component); });
}

int mortise_name_step_image(const char* image, unsigned component) {
    return plugin::guarded([&] { name_step_image(image, component); });
}

int mortise_claim_cards(spank_t spank) {
    return plugin::guarded([&] { run_helper(spank, "before"); });
}

int mortise_prepare_cards(spank_t spank) {
    return plugin::guarded([&] { prepare_cards(spank); },
                           [&](const char* reason) noexcept {
                               return plugin::guarded([&] { keep_failure(spank, reason); });
                           });
}

int mortise_prepare_card_task(spank_t spank) {
    return plugin::guarded([&] {
        if (!step_state().failure.empty())
            stop_task(slurm::TaskEnvironment(spank), step_state());
        if (cards_of_step().empty()) // on a node without cards, Slurm does not ask gres/fpga
            for (const char* name : plugin::card_variables)
                slurm::TaskEnvironment(spank).apply({{name, std::nullopt}});
    });
}

/// slurmstepd outlives its srun, and so may meet the next step.
int mortise_end_card_task(spank_t spank) {
    return plugin::guarded([&] {
        StepState& state = step_state();
        if (!state.in_use.empty() &&
            ++state.ended_tasks == item<std::uint32_t>(spank, S_JOB_LOCAL_TASK_COUNT))
            state.in_use.clear();
    });
}

int mortise_release_cards(spank_t spank) {
    return plugin::guarded([&] { run_helper(spank, "after"); });
}
