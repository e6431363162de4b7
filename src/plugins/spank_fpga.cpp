// spank/fpga: the --fpga-image option, loading before a step, and resetting after a job.
#include "plugins/card_variables.hpp"
#include "plugins/front.hpp"
#include "request/image_request.hpp"
#include "slurmconf/plugin_names.hpp"

using namespace mortise;

namespace {

constinit plugin::Back back(slurmconf::spank_fpga_impl);
char* image = nullptr;

int take_option(int /*option*/, const char* value, int /*remote*/) {
    slurm::free_text(image);
    image = compat_copy_text(value);
    return SLURM_SUCCESS;
}

} // namespace

// No hook of a step or an epilog returns an error, since Slurm would drain the node for it.
extern "C" {

extern const char plugin_name[] = "fpga";
extern const char plugin_type[] = "spank";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;
extern const std::uint32_t spank_plugin_version = 1;

int slurm_spank_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    if (spank_context() == S_CTX_SLURMD || spank_context() == S_CTX_JOB_SCRIPT)
        return SLURM_SUCCESS;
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
    if (spank_context() == S_CTX_REMOTE)
        MORTISE_CALL(back, mortise_prepare_cards, spank);
    else if (image != nullptr)
        return MORTISE_CALL(back, mortise_submit_image, spank, image,
                            !plugin::is_step_of_existing_job());
    return SLURM_SUCCESS;
}

int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
    return MORTISE_CALL(back, mortise_prepare_card_task, spank);
}

int slurm_spank_job_epilog(spank_t spank, int /*count*/, char** /*arguments*/) {
    MORTISE_CALL(back, mortise_release_cards, spank);
    return SLURM_SUCCESS;
}
}
