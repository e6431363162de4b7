#include "why/obstacles.hpp"

#include "fpga/placement/report.hpp"
#include "request/capacity.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"
#include "why/wording.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace mortise::why {
namespace {

constexpr std::size_t most_shown_nodes = 3;
constexpr Time never = std::numeric_limits<Time>::max();

Time end_of(const Job* job) {
    return job->end > 0 ? job->end : never;
}

/// All that keeps one part of a job off one node.
class Inspection {
public:
    Inspection(const StartCheck& start_check, const TrialRequest& trial,
               const NodeFootprint& footprint, const NodeUse& node)
        : node_(&node), shape_(start_check.cluster().index().shape_of(node.status.name)),
          now_(start_check.cluster().snapshot().now) {
        if (!node.takes_jobs())
            add_state();
        else if (start_check.needs_whole_node(trial.request, node))
            add_whole_node();
        else if (trial.request.blocks == 0)
            add_shortages(footprint, start_check.affordable_tasks(node, trial),
                          start_check.fenced_cores(node), far_cores(node, trial));
        else if (!has_free_blocks(node, trial))
            add_blocks();
        if (const Claim* claim = start_check.claim_on(node, trial);
            claim != nullptr && (obstacles_.empty() || claim->reservation != nullptr))
            add_claim(*claim);
    }

    [[nodiscard]] const std::vector<Obstacle>& obstacles() const { return obstacles_; }
    /// A node that is nearer to taking the job comes first.
    [[nodiscard]] auto distance() const {
        return std::tuple(!node_->takes_jobs(), clear_at_, obstacles_.size());
    }

private:
    void add(const char* cause, const std::string& text, std::vector<const Job*> holders = {}) {
        if (const std::string_view kind = cause; kind == "kept" || kind == "memory")
            holders.insert(holders.end(), node_->suspended.begin(), node_->suspended.end());
        std::ranges::sort(holders, {},
                          [](const Job* job) { return std::pair(end_of(job), job->id); });
        holders.erase(std::unique(holders.begin(), holders.end()), holders.end());
        Obstacle& obstacle = obstacles_.emplace_back(Obstacle{cause, node_->status.name, text});
        std::vector<std::string> phrases;
        for (const Job* job : holders) {
            phrases.push_back(holder_text(*job, now_));
            if (job != &unseen_job())
                obstacle.jobs.push_back(job->label);
        }
        obstacle.text += listed(phrases, 2);
        if (!holders.empty())
            clear_at_ = std::max(clear_at_, end_of(holders.front()));
    }

    [[nodiscard]] std::vector<const Job*> all_holders() const {
        std::vector<const Job*> jobs;
        for (const BlockUse& block : node_->blocks)
            std::ranges::transform(block.holders, std::back_inserter(jobs), &Holder::job);
        return jobs;
    }

    void add_state() {
        const NodeStatus& status = node_->status;
        const std::string state = status.state == "unknown" ? "not in service" : status.state;
        if (status.reason.starts_with(fpga::drain_prefix))
            add("card", fmt::format("it is {} for a sick card: {}", state,
                                    status.reason.substr(fpga::drain_prefix.size())));
        else
            add("node", fmt::format("it is {}{}{}", state, status.reason.empty() ? "" : ": ",
                                    status.reason));
    }

    void add_claim(const Claim& claim) {
        const std::string from =
            claim.from > now_
                ? fmt::format(" from {}, before the job would end,", clock_text(claim.from, now_))
                : "";
        if (const Reservation* reservation = claim.reservation) {
            add("reservation",
                fmt::format("it is reserved{} for {} until {}", from, quote(reservation->name),
                            clock_text(reservation->end, now_)));
            clear_at_ = std::max(clear_at_, reservation->end);
        } else {
            add("priority",
                fmt::format("it has room, but is promised{} to job {} ({}, {}), which is ahead",
                            from, claim.job->label, claim.job->user, quote(claim.job->name)));
            obstacles_.back().jobs.push_back(claim.job->label);
        }
    }

    void add_whole_node() {
        if (!node_->is_empty())
            add("cores", "it must be empty, and is in use by ", all_holders());
    }

    void add_blocks() {
        std::map<const Job*, std::vector<std::string>> held;
        for (std::size_t socket = 0; socket < node_->blocks.size(); ++socket)
            if (const auto& holders = node_->blocks[socket].holders; !holders.empty())
                held[holders.front().job].push_back(std::to_string(socket));
        for (const auto& [job, sockets] : held)
            if (job == &unseen_job()) // whose sockets are a guess
                add("block",
                    fmt::format("{} {} held by ", counted(sockets.size(), "block"),
                                sockets.size() > 1 ? "are" : "is"),
                    {job});
            else
                add("block",
                    fmt::format("{} {} {} held by ", sockets.size() > 1 ? "blocks" : "block",
                                listed(sockets, sockets.size()), sockets.size() > 1 ? "are" : "is"),
                    {job});
    }

    void add_devices(const Gres& wanted) {
        std::uint64_t idle = 0;
        std::vector<const Job*> holders;
        std::vector<std::string> held;
        for (const BlockUse& block : node_->blocks)
            for (const DeviceUse& device : block.devices) {
                if (!wanted.accepts(device))
                    continue;
                idle += device.holder == nullptr ? 1 : 0;
                if (device.holder != nullptr) {
                    holders.push_back(device.holder);
                    held.push_back(std::to_string(device.index));
                }
            }
        if (idle < wanted.count)
            add("device",
                fmt::format("{}{} {} {} held by ", noun_for(wanted), held.size() > 1 ? "s" : "",
                            listed(held, held.size()), held.size() > 1 ? "are" : "is"),
                holders);
    }

    void add_shortages(const NodeFootprint& footprint, std::uint64_t affordable_tasks,
                       std::uint64_t fenced_cores, std::uint64_t far_cores) {
        const Hardware& hardware = *node_->hardware;
        const NodePart most = capacity(footprint, *shape_, leaving_kept(footprint));
        const std::uint64_t nodes = footprint.nodes().least;
        const NodePart part{
            std::clamp(divide_up(footprint.tasks(), nodes),
                       std::min(footprint.tasks_on_node().least, most.tasks), most.tasks),
            std::clamp<std::uint64_t>(divide_up(footprint.shared_devices(), nodes), 1, most.share)};
        for (const Gres& wanted : footprint.devices(part))
            add_devices(wanted);
        add_shortage("device", footprint.shards(part).least, free_shards(*node_), 0,
                     [](std::uint64_t count) { return counted(count, "shard"); });

        const Use use = footprint.use(hardware, part);
        const Keep each = shape_->kept_for_device();
        const Keep all = node_->kept.value_or(Keep{0, 0});
        const std::uint64_t cores = node_->free_cores();
        add_shortage("cores", use.cores, cores,
                     beyond(all.cores + fenced_cores, each.cores * use.devices),
                     [](std::uint64_t count) { return counted(count, "core"); });
        if (use.cores <= cores && use.cores > beyond(cores, far_cores))
            add("cores",
                fmt::format("it has {} free, but only {} of them near a free device; the rest is "
                            "held by ",
                            counted(cores, "core"), beyond(cores, far_cores)),
                all_holders());
        add_shortage("memory", use.memory, beyond(hardware.memory, node_->status.memory_held),
                     beyond(all.memory, each.memory * use.devices),
                     [](Mebibytes size) { return format_size(size) + " of memory"; });
        if (obstacles_.empty() &&
            affordable_tasks < std::min<std::uint64_t>(part.tasks, hardware.cpus()))
            add("kept",
                "too little is left beside what it keeps, as jobs of open layout count for more "
                "than they use; the rest is held by ",
                all_holders());
    }

    void add_shortage(const char* cause, std::uint64_t wanted, std::uint64_t free,
                      std::uint64_t kept, std::string (*amount)(std::uint64_t)) {
        if (wanted > free)
            add(cause,
                fmt::format("it has {} free, not {}; the rest is held by ", amount(free),
                            amount(wanted)),
                all_holders());
        else if (wanted > beyond(free, kept))
            add("kept",
                fmt::format("it has {} free, but keeps {} for its devices; the rest is held by ",
                            amount(free), amount(std::min(kept, free))),
                all_holders());
    }

    const NodeUse* node_;
    const Shape* shape_;
    Time now_;
    Time clear_at_ = 0; ///< the earliest that all of it could be out of the way
    std::vector<Obstacle> obstacles_;
};

} // namespace

Survey survey(const StartCheck& start_check, const TrialRequest& trial) {
    const ShapeIndex& index = start_check.cluster().index();
    const NodeFootprint footprint(trial.request, index.candidates(trial.request).named_nodes);
    Survey result;
    std::vector<Inspection> blocked;
    for (const NodeUse* node : start_check.nodes_for(trial.request)) {
        ++result.nodes;
        if (Inspection inspection(start_check, trial, footprint, *node);
            !inspection.obstacles().empty())
            blocked.push_back(std::move(inspection));
    }
    std::ranges::stable_sort(blocked, {}, &Inspection::distance);
    result.ready = result.nodes - blocked.size();
    result.shown = std::min(blocked.size(), most_shown_nodes);
    for (std::size_t position = 0; position < result.shown; ++position)
        std::ranges::copy(blocked[position].obstacles(), std::back_inserter(result.obstacles));
    return result;
}

} // namespace mortise::why
