// job_submit/mortise: applies the policies inside slurmctld, under its locks.
#include "plugins/plugin.hpp"
#include "plugins/site_cache.hpp"
#include "slurm/job_description.hpp"

using namespace mortise;

namespace {

std::shared_ptr<const ShapeIndex> current_site() {
    static plugin::SiteCache cache;
    return cache.current(plugin::site_file_beside_slurm_conf());
}

/// The handler that shows a failure to the user and rejects the request with `status`.
auto refuse_with(int status, char** message) {
    return [=](const char* reason) noexcept {
        slurm_info("mortise: refused: %s", reason);
        if (message != nullptr) {
            slurm::free_text(*message);
            *message = slurm_xstrdup(reason);
        }
        return status;
    };
}

void submit(job_desc_msg_t& job) {
    const auto site = current_site();
    if (!needs_blocks(*site, slurm::read_routing(job)))
        return;
    const Request request = slurm::read_request(job);
    slurm::apply_plan(plan_blocks(*site, request), request, job);
}

void modify(job_desc_msg_t& changes, void* record) {
    const Update update = slurm::read_update(changes);
    if (!update.resizes && !update.queues)
        return;
    const auto site = current_site();
    check_update(*site, slurm::queue_of(record, site->site()), update);
}

} // namespace

extern "C" {

extern const char plugin_name[] = "Mortise job submit plugin";
extern const char plugin_type[] = "job_submit/mortise";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

int job_submit(job_desc_msg_t* job, std::uint32_t /*submit_uid*/, char** message) {
    return plugin::guarded([&] { submit(*job); },
                           refuse_with(ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE, message));
}

int job_modify(job_desc_msg_t* changes, void* record, std::uint32_t /*submit_uid*/,
               char** message) {
    return plugin::guarded(
        [&] { modify(*changes, record); },
        refuse_with(ESLURM_NOT_SUPPORTED, slurm::modify_has_message ? message : nullptr));
}
}
