#include "slurm/client/card_jobs.hpp"

#include "fpga/placement/node_feature.hpp"
#include "slurm/client/card_reports.hpp"
#include "slurm/client/job_list.hpp"
#include "slurm/client/job_updates.hpp"
#include "submit/record.hpp"

namespace mortise::slurm {
namespace {

/// A run that is under way is given up only on evidence. While the image may be at fault, a job is
/// requeued once, or it would go round for ever.
bool deserves_another_run(const status::Job& job, const fpga::CardFailure& failure) {
    if (!failure.may_be_the_image || is_loaded_somewhere(failure.digest))
        return true;
    return failure.is_first_use && (job.restarts == 0 || !read_record(job.admin_comment).failure);
}

/// The features of the nodes that can run whatever this one can; empty if the user has chosen.
std::string nodes_alike(const fpga::CardNode& node, const status::Job& job) {
    const Request& request = job.request;
    if (job.node_count > 1 || job.het_job != 0 || !request.required_nodes.empty() ||
        !(request.preference.empty() || request.preference.starts_with(feature_of_node(""))))
        return "";
    const auto has_same_queues = [&](const std::string& other) {
        return std::ranges::all_of(node.site.queues, [&](const Queue& queue) {
            return std::ranges::count(queue.nodes, other) ==
                   std::ranges::count(queue.nodes, node.name);
        });
    };
    constexpr std::size_t most = 32;
    std::vector<std::string> features;
    for (const std::string& other : node.site.find_group(node.name)->names)
        if (other != node.name && features.size() < most && has_same_queues(other))
            features.push_back(feature_of_node(other));
    return joined(features, "|");
}

} // namespace

fpga::Cancellation watch_for_end(std::uint32_t job_id) {
    struct Watch {
        std::chrono::steady_clock::time_point asked = std::chrono::steady_clock::now();
        bool has_ended = false;
    };
    return [job_id, watch = std::make_shared<Watch>()] {
        if (watch->has_ended ||
            std::chrono::steady_clock::now() - watch->asked < std::chrono::seconds(1))
            return watch->has_ended;
        try {
            const auto job = find_job(job_id);
            watch->has_ended = !job || !job->runs() || job->ending;
        } catch (const Error&) {
            watch->has_ended = false; // a job outlives its controller
        }
        watch->asked = std::chrono::steady_clock::now();
        return watch->has_ended;
    };
}

bool give_up_run(const fpga::CardManager& manager, std::uint32_t job_id, const std::string& note,
                 const fpga::CardFailure* failure) {
    const auto job = find_job(job_id);
    if (!job || !job->runs() || job->ending)
        return false;
    note_failure(*job, note);
    if (failure == nullptr)
        return false;
    publish_cards(Controller(), manager); // first, so that the next job is kept off the card
    if (!deserves_another_run(*job, *failure) || !requeue(*job))
        return false;
    if (const std::string others = nodes_alike(manager.node(), *job); !others.empty())
        change_preference(*job, others);
    return true;
}

} // namespace mortise::slurm
