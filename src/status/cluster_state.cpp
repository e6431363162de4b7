#include "status/cluster_state.hpp"

#include "status/job_name.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::status {

ClusterState::ClusterState(const Site& site, Snapshot snapshot)
    : index_(in_force(site)), snapshot_(std::move(snapshot)),
      nodes_(occupancy(index_.site(), snapshot_)) {}

std::vector<CardUse> ClusterState::cards() const {
    std::vector<CardUse> cards;
    for (const NodeUse& node : nodes_) {
        const std::size_t first = cards.size();
        for (fpga::CardReport& report : node.hardware->fpgas.empty()
                                            ? fpga::NodeReport{}
                                            : fpga::decode_report(node.status.extra))
            cards.push_back(
                {node.status.name, static_cast<unsigned>(cards.size() - first), std::move(report)});
        for (const BlockUse& block : node.blocks)
            for (const DeviceUse& card : block.devices)
                if (card.kind == fpga_kind && first + card.index < cards.size())
                    cards[first + card.index].holder = card.holder;
        for (std::size_t card = first; card < cards.size() && node.status.state == "down"; ++card) {
            cards[card].report.fault = "its node is down";
            cards[card].report.temperature.reset();
        }
    }
    return cards;
}

const Job& ClusterState::find_job(std::string_view text) const {
    const auto name = JobName::parse(text);
    if (!name)
        throw Error("{} is no job id: write it like 12, 12_3, 12+1 or 12[3].head", quote(text));
    // Of several members of an array, it is the one that needs most explaining.
    const auto rank = [](const Job& job) {
        return std::pair(job.waits()                ? 0
                         : job.runs()               ? 1
                         : job.state != "completed" ? 2
                                                    : 3,
                         job.index);
    };
    const Job* found = nullptr;
    for (const Job& job : snapshot_.jobs)
        if (name->names(job) && (found == nullptr || rank(job) < rank(*found)))
            found = &job;
    if (found == nullptr)
        throw Error("slurmctld has no job {}{}. It forgets a job some minutes after its end: see "
                    "`sacct -j {}`",
                    quote(trim(text)), snapshot_.hides_jobs ? " that you may see" : "", name->id());
    return *found;
}

} // namespace mortise::status
