// job_submit/mortise: applies the policies inside slurmctld, under its locks.
#include "plugins/plugin.hpp"
#include "plugins/site_cache.hpp"
#include "policy/images.hpp"
#include "policy/priority.hpp"
#include "slurm/job_description.hpp"
#include "system/heartbeat.hpp"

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

/// Returns the shapes on which a job with an image could run.
std::vector<const Shape*> place(const ShapeIndex& site, const Request& request, bool in_blocks,
                                job_desc_msg_t& job) {
    const std::string wrong_shell = request.image ? nodes_with_wrong_shell(site, request) : "";
    if (in_blocks) {
        const BlockPlan plan = plan_blocks(site, request); // which leaves out the wrong shells
        slurm::apply_plan(plan, request, job);
        return plan.shapes;
    }
    slurm::exclude_nodes(job, wrong_shell);
    if (runs_beside_kept(site, request.queues))
        slurm::apply_plan(plan_keep(site, Currency(site, slurm::can_keep_cores), request), request,
                          job);
    return request.image ? shapes_that_hold(site, request) : std::vector<const Shape*>{};
}

void submit(job_desc_msg_t& job) {
    const auto site = current_site();
    Request request = slurm::read_routing(job);
    const bool in_blocks = needs_blocks(*site, request);
    const bool beside_kept = runs_beside_kept(*site, request.queues);
    if (beside_kept)
        slurm::count_bare_cpus_as_tasks(job);
    if (in_blocks || beside_kept || slurm::names_image(job)) {
        request = slurm::read_request(job);
        const std::vector<const Shape*> able = place(*site, request, in_blocks, job);
        if (request.image && slurm::accepts_preference(job)) {
            static Steering steering; // Slurm calls its job_submit plugins one at a time
            slurm::prefer_nodes(job, steering.choose(*site, request, able, now_in_milliseconds()));
        }
    }
    if (site->site().needs_daemon())
        slurm::set_site_factor(
            job, factor_of(
                     first_tier(*site, request, Heartbeat(site->site().daemon.state).is_recent())));
}

void modify(job_desc_msg_t& changes, void* record) {
    const Update update = slurm::read_update(changes);
    if (!update.resizes && !update.reselects && !update.queues)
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
