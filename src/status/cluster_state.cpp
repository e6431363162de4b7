#include "status/cluster_state.hpp"

#include "request/array_indices.hpp"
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
    const std::string_view bare = trim(text.substr(0, text.find('.')));
    const auto parts = split(bare, "_[]+");
    const auto first = parts.empty() ? std::nullopt : parse_count(parts.front());
    auto member = parts.size() == 2 ? parse_count(parts.back()) : std::nullopt;
    // A range, as in the label of an array's waiting members, means the array.
    if (!first || parts.size() > 2 ||
        parts.back().find_first_not_of("0123456789-,:%*") != std::string_view::npos)
        throw Error("{} is no job id: write it like 12, 12_3 or 12[3].head", quote(text));
    std::uint64_t id = *first;
    if (member && bare.find('+') != std::string_view::npos) // components are numbered in a row
        id += *std::exchange(member, std::nullopt);

    const Job* found = nullptr;
    for (const Job& job : snapshot_.jobs) {
        const bool is_in_array = job.array != 0 && job.array == id;
        const bool matches = member ? is_in_array && ArrayIndices(job.members).contains(*member)
                                    : job.id == id || is_in_array;
        // Of an array, it is the waiting members that matter.
        if (matches && (found == nullptr || job.waits()))
            found = &job;
    }
    if (found == nullptr)
        throw Error("slurmctld has no job {}{}. It forgets a job some minutes after its end: see "
                    "`sacct -j {}`",
                    quote(bare), snapshot_.hides_jobs ? " that you may see" : "", id);
    return *found;
}

} // namespace mortise::status
