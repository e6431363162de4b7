// spank/fpga: the --fpga-image option, loading before a step, and resetting after a job.
#include "plugins/card_variables.hpp"
#include "plugins/front.hpp"
#include "request/image_request.hpp"
#include "slurmconf/plugin_names.hpp"

using namespace mortise;

namespace {

constinit plugin::Back back(slurmconf::spank_fpga_impl);
char* image = nullptr; ///< of the component whose options are being read
unsigned components = 0;
bool has_any_image = false;

int take_option(int /*option*/, const char* value, int /*remote*/) {
    slurm::free_text(image);
    image = compat_copy_text(value);
    return SLURM_SUCCESS;
}

/// Called for each component of a heterogeneous job, after its options.
int end_component(spank_t spank) {
    const unsigned component = components++;
    has_any_image = has_any_image || image != nullptr;
    if (!has_any_image)
        return SLURM_SUCCESS;
    // Or the next component would find the option in its environment.
    spank_job_control_unsetenv(spank, "_SLURM_SPANK_OPTION_fpga_fpga_image");
    const char* value = image != nullptr ? image : "";
    const int status = plugin::is_step_of_existing_job()
                           ? MORTISE_CALL(back, mortise_name_step_image, value, component)
                           : MORTISE_CALL(back, mortise_submit_image, spank, value, component);
    slurm::free_text(image);
    return status;
}

bool job_has_cards() {
    return std::getenv(plugin::addresses_variable) != nullptr;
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
    if (spank_context() != S_CTX_REMOTE)
        unsetenv(step_image_variable);
    // A job that is submitted from another has neither its cards nor its image.
    if (spank_context() != S_CTX_REMOTE && !plugin::is_step_of_existing_job()) {
        unsetenv(job_image_variable);
        for (const char* name : plugin::card_variables)
            unsetenv(name);
    }
    return plugin::add_option(spank,
                              {"fpga-image", "NAME|FILE",
                               "The image to load on the job's FPGA cards.",
                               "SLURM_SPANK__SLURM_SPANK_OPTION_fpga_fpga_image"},
                              take_option);
}

int slurm_spank_init_post_opt(spank_t spank, int /*count*/, char** /*arguments*/) {
    if (spank_context() != S_CTX_REMOTE)
        return end_component(spank);
    MORTISE_CALL(back, mortise_prepare_cards, spank);
    return SLURM_SUCCESS;
}

int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    return MORTISE_CALL(back, mortise_prepare_card_task, spank);
}

int slurm_spank_task_exit(spank_t spank, int /*count*/, char** /*arguments*/) {
    MORTISE_CALL(back, mortise_end_card_task, spank);
    return SLURM_SUCCESS;
}

int slurm_spank_job_prolog(spank_t spank, int /*count*/, char** /*arguments*/) {
    if (job_has_cards())
        MORTISE_CALL(back, mortise_claim_cards, spank);
    return SLURM_SUCCESS;
}

int slurm_spank_job_epilog(spank_t spank, int /*count*/, char** /*arguments*/) {
    if (job_has_cards())
        MORTISE_CALL(back, mortise_release_cards, spank);
    return SLURM_SUCCESS;
}
}
