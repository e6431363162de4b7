#include "slurmconf/render_notes.hpp"

#include "site/device_blocks.hpp"
#include "util/strings.hpp"

namespace mortise::slurmconf {
namespace {

void add_notes_on_placement(const RequiredSettings& required, const ConfLine& settings,
                            std::vector<std::string>& notes) {
    const Site& site = required.site();
    if ((site.has_blocks() || site.has_keep()) &&
        (mentions(settings, "preemptmode", "gang") || mentions(settings, "preemptmode", "suspend")))
        notes.emplace_back("Queues with blocks or kept cores get OverSubscribe=NO, which ends "
                           "time-slicing in them.");
    for (const Queue& queue : site.queues)
        if (queue.borrow)
            notes.push_back(fmt::format("Give the jobs of partition {} a QOS with Flags=NoReserve, "
                                        "or few of them start while other jobs wait.",
                                        queue.name));
    if (site.lends_cores() && !mentions(settings, "schedulerparameters", "youngest_first") &&
        !mentions(settings, "preemptparameters", "youngest_first"))
        notes.emplace_back("Borrowers lose less work with preempt_youngest_first in "
                           "SchedulerParameters.");
    if (is_configless(settings) && !required.release().fetches_included_files)
        notes.emplace_back("On this Slurm release, a configless host without a slurmd cannot "
                           "read an Include: give it a copy of the files first.");
    if (site.has_blocks() && !mentions(settings, "taskplugin", "affinity") &&
        !mentions(settings, "taskplugin", "cgroup"))
        notes.emplace_back("Without task/affinity or task/cgroup in TaskPlugin, jobs get "
                           "blocks but are not pinned to them.");
    std::ranges::move(cores_left_over(site), std::back_inserter(notes));
    if (required.overrides_sockets(settings) &&
        !mentions(settings, "slurmdparameters", "config_overrides"))
        notes.emplace_back(
            "With config_overrides, Slurm no longer drains a node that has lost processors or "
            "memory. Where each device has an L3 cache or NUMA node to itself, "
            "l3cache_as_socket or numa_node_as_socket serves in its place.");
    if (site.dry_run && std::ranges::any_of(site.groups, [](const NodeGroup& group) {
            return group.hardware.parts > 1;
        }))
        notes.emplace_back("When the dry run ends, nodes with a block for each device get other "
                           "sockets, and their jobs must end first.");
}

void add_notes_on_budgets(const Site& site, const ConfLine& settings,
                          std::vector<std::string>& notes) {
    if (std::ranges::count(settings, "slurmctldhost", &Setting::key) > 1 &&
        site.daemon.database.empty())
        notes.emplace_back("With a backup controller, the ledger must be in MariaDB, or paid jobs "
                           "wait while that is in charge: see \"Failover\" in docs/ledger.md.");
    if (parse_count(value_in(settings, "priorityweightfairshare")).value_or(0) > 0)
        notes.emplace_back(
            "Slurm's own fair-share mixes the pools: set PriorityWeightFairshare=0.");
    for (const Queue& queue : site.queues) {
        if (!queue.default_walltime && !queue.max_walltime)
            notes.push_back(fmt::format("In partition {}, a job without a time limit is priced "
                                        "for 365 days: give it a DefaultTime.",
                                        queue.name));
        if (queue.share != Share::cores && queue.pool.empty() && site.find_pool("gpu") != nullptr &&
            std::ranges::none_of(site.groups_of(queue), [](const NodeGroup* group) {
                return group->hardware.gpus.empty();
            }))
            notes.push_back(fmt::format("In partition {}, a job may keep a GPU idle, so even one "
                                        "that asks for none needs a gpu budget.",
                                        queue.name));
    }
    if (!site.dry_run)
        notes.emplace_back("A project without a grant can submit nothing to a pool that refuses: "
                           "see `mortise grant`.");
}

} // namespace

std::vector<std::string> notes_on(const RequiredSettings& required, const ConfLine& settings) {
    std::vector<std::string> notes;
    add_notes_on_placement(required, settings, notes);
    if (required.site().needs_daemon())
        notes.emplace_back("Run mortised on each controller's host, as SlurmUser.");
    if (required.site().has_budgets())
        add_notes_on_budgets(required.site(), settings, notes);
    return notes;
}

} // namespace mortise::slurmconf
