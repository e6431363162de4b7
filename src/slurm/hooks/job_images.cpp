#include "slurm/hooks/job_images.hpp"

#include "slurm/compat/private_api.hpp"
#include "slurm/hooks/job_desc_reader.hpp"
#include "slurm/hooks/job_desc_writer.hpp"

#include <span>

namespace mortise::slurm {
namespace {

void set_in_environment(job_desc_msg_t& job, const std::string& name, const std::string& value) {
    const std::string start = name + "=";
    for (char*& entry : std::span(job.environment, job.env_size))
        if (text_of(entry).starts_with(start)) {
            set_text(entry, start + value);
            return;
        }
    add_variable(job, name, value);
}

} // namespace

void require_dependency(const ImageRequest& image, const job_desc_msg_t& job) {
    if (image.needs_dependency && text_of(job.dependency).empty())
        throw missing_image(image, "--dependency=afterok:JOB");
}

void pass_image_to_leader(job_desc_msg_t& job) {
    // slurmctld checks all the components, in order and in one thread, before it stores any.
    thread_local job_desc_msg_t* leader = nullptr;
    if (job.het_job_offset == 0 || job.het_job_offset == NO_VAL) {
        leader = job.het_job_offset == 0 && job.script != nullptr ? &job : nullptr;
        return;
    }
    if (leader == nullptr)
        return;
    const std::string image = spank_variable_of(job, image_source_variable).value_or("");
    const auto earlier = variable_of(*leader, job_image_variable);
    if (earlier || !image.empty())
        set_in_environment(*leader, job_image_variable,
                           with_component(earlier.value_or(""), job.het_job_offset, image));
}

} // namespace mortise::slurm
