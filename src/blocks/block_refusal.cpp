#include "blocks/block_refusal.hpp"

#include "blocks/block_search.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace mortise {
namespace {

struct Cause {
    std::string problem;
    std::string remedy; ///< used if no other count of blocks or nodes would do
};

std::string_view do_not(std::uint64_t count) {
    return count == 1 ? "does not" : "do not";
}

/// The node count at which the job asks least of each node.
std::uint64_t widest_spread(const Request& request, const Candidates& candidates) {
    const Span range = node_range(request, candidates);
    return std::clamp(nodes_in(candidates.shapes), range.least, range.most);
}

/// Looks for the first thing about a request that no node can meet.
class Diagnosis {
public:
    Diagnosis(const Request& request, const Candidates& candidates)
        : request_(request), demand_(demand_on(request, widest_spread(request, candidates))),
          open_(open_to(candidates, demand_.nodes)) {
        // A node that the job must have is to blame, however large the others are.
        for (const Candidate& candidate : open_)
            if (candidate.essential && !holds(candidate.shape->hardware)) {
                culprit_ = candidate.shape;
                break;
            }
    }

    [[nodiscard]] Cause cause() const {
        for (const auto check : {&Diagnosis::node_count, &Diagnosis::too_many_blocks})
            if (const auto found = (this->*check)())
                return *found;
        for (const auto check : {&Diagnosis::cores, &Diagnosis::memory, &Diagnosis::devices})
            if (const auto found = (this->*check)())
                return {place() + found->problem, found->remedy};
        if (const auto found = together())
            return *found;
        const std::string what = demand_.gres.empty() ? "the job" : describe(demand_.gres.front());
        return {
            fmt::format("Slurm cannot be made to keep {} inside {} on these nodes", what, room()),
            "ask for whole nodes with --exclusive"};
    }

private:
    [[nodiscard]] unsigned blocks_on(const Hardware& hardware) const {
        return request_.blocks > 0 && request_.blocks < block_count(hardware)
                   ? static_cast<unsigned>(request_.blocks)
                   : block_count(hardware);
    }

    [[nodiscard]] bool holds(const Hardware& hardware) const {
        return request_.blocks <= block_count(hardware) &&
               blocks_hold(hardware, blocks_on(hardware), request_, demand_);
    }

    [[nodiscard]] std::string place() const {
        if (culprit_ != nullptr && !request_.required_nodes.empty())
            return fmt::format("on {}, ",
                               demand_.nodes == 1 ? request_.required_nodes : culprit_->hosts);
        return demand_.nodes > 1 ? fmt::format("on each of {} nodes, ", demand_.nodes) : "";
    }

    [[nodiscard]] std::string room() const {
        if (request_.blocks == 0)
            return "one node";
        return request_.blocks == 1 ? "one block" : counted(request_.blocks, "block");
    }

    /// The largest `measure` among the nodes that have at least `blocks`.
    template <typename Measure>
    [[nodiscard]] std::uint64_t largest(Measure measure, std::uint64_t blocks) const {
        std::uint64_t most = 0;
        for (const Candidate& candidate : open_)
            if ((culprit_ == nullptr || culprit_ == candidate.shape) &&
                block_count(candidate.shape->hardware) >= blocks)
                most = std::max<std::uint64_t>(most, measure(candidate.shape->hardware));
        return most;
    }

    [[nodiscard]] std::optional<Cause> node_count() const {
        const std::uint64_t nodes = nodes_in(open_);
        if (nodes == 0) {
            std::vector<std::string> filters;
            for (const auto& [option, text] : {std::pair("constraint", request_.constraint),
                                               std::pair("exclude", request_.excluded_nodes)})
                if (!text.empty())
                    filters.push_back(fmt::format("--{}={}", option, quote(text)));
            for (const auto& [option, count] :
                 {std::pair("sockets-per-node", request_.sockets_per_node),
                  std::pair("cores-per-socket", request_.cores_per_socket),
                  std::pair("threads-per-core", request_.threads_per_core)})
                if (count > 0)
                    filters.push_back(fmt::format("--{}={}", option, count));
            return Cause{fmt::format("no node of the queue passes {}", fmt::join(filters, " ")),
                         "see `sinfo -N -l` for what the nodes have"};
        }
        if (nodes >= demand_.nodes)
            return std::nullopt;
        return Cause{fmt::format("{} are more than the {} open to this job",
                                 counted(demand_.nodes, "node"), nodes),
                     fmt::format("ask for at most --nodes={}", nodes)};
    }

    [[nodiscard]] std::optional<Cause> too_many_blocks() const {
        const auto most = largest([](const Hardware& node) { return block_count(node); }, 0);
        if (request_.blocks > most)
            return Cause{fmt::format("{} do not fit a node of {}", room(), most),
                         fmt::format("ask for at most --blocks={}", most)};
        if (demand_.least_blocks > (request_.blocks > 0 ? request_.blocks : most))
            return Cause{
                fmt::format("the job's counts for each socket need {}, which do not fit {}",
                            counted(demand_.least_blocks, "block"), room()),
                "raise --ntasks-per-socket or lower --sockets-per-node"};
        const bool whole = request_.all_memory || !request_.whole_nodes.empty();
        const auto exact = [&](const Hardware& node) {
            return block_count(node) == request_.blocks;
        };
        if (whole && request_.blocks > 0 && largest(exact, 0) == 0)
            return Cause{fmt::format("{} takes a whole node, which is not {}",
                                     request_.all_memory ? "--mem=0" : request_.whole_nodes,
                                     room()),
                         "drop --blocks"};
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Cause> cores() const {
        const auto cores_of = [&](const Hardware& node) {
            return cores_per_block(node) * blocks_on(node);
        };
        const auto fits = [&](const Hardware& node) {
            return cores_needed(node, request_, demand_) <= cores_of(node);
        };
        if (largest(fits, request_.blocks) > 0)
            return std::nullopt;
        const auto cores = largest(cores_of, request_.blocks);
        const auto threads = largest(
            [&](const Hardware& node) { return cores_of(node) * usable_threads(node, request_); },
            request_.blocks);
        const bool by_core = threads == cores || demand_.cpus <= threads;
        const std::uint64_t needed =
            demand_.cpus > threads
                ? demand_.cpus
                : largest(
                      [&](const Hardware& node) { return cores_needed(node, request_, demand_); },
                      request_.blocks);
        const std::uint64_t most = by_core ? cores : threads;
        return Cause{fmt::format("{} do not fit {} of {}",
                                 counted(needed, by_core ? "core" : "thread"), room(),
                                 most / or_one(request_.blocks)),
                     fmt::format("ask for at most {} on a node", most)};
    }

    [[nodiscard]] std::optional<Cause> memory() const {
        const auto most =
            largest([&](const Hardware& node) { return memory_of_blocks(node, blocks_on(node)); },
                    request_.blocks);
        Mebibytes needed = std::numeric_limits<Mebibytes>::max();
        for (const Candidate& candidate : open_)
            needed = std::min(needed, memory_needed(candidate.shape->hardware, request_, demand_));
        if (needed <= most)
            return std::nullopt;
        return Cause{fmt::format("{} of memory does not fit {} with {}", format_size(needed),
                                 room(), format_size(most)),
                     fmt::format("ask for at most --mem={}M", most)};
    }

    [[nodiscard]] std::optional<Cause> devices() const {
        for (const Gres& gres : demand_.gres) {
            const auto most = largest(
                [&](const Hardware& node) { return most_devices(node, gres, blocks_on(node)); },
                request_.blocks);
            if (!gres.is_device() || gres.count <= most)
                continue;
            std::set<std::string> types;
            for (const Candidate& candidate : open_)
                for (const Device& device : devices_named(candidate.shape->hardware, gres.name))
                    types.emplace(device.type);
            if (!types.empty() && !gres.type.empty() && !types.contains(gres.type))
                return Cause{fmt::format("no node open to this job has any {} of type {}",
                                         noun_for(gres), quote(gres.type)),
                             fmt::format("ask for {}", fmt::join(types, " or "))};
            return Cause{fmt::format("{} {} fit {} with {}", describe(gres), do_not(gres.count),
                                     room(), most == 0 ? "none" : std::to_string(most)),
                         most == 0 ? fmt::format("choose nodes that have {}s", noun_for(gres))
                                   : fmt::format("ask for at most {} on a node", most)};
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<Cause> together() const {
        std::uint64_t able = 0;
        for (const Candidate& candidate : open_)
            able += holds(candidate.shape->hardware) ? candidate.nodes : 0;
        if (able >= demand_.nodes && culprit_ == nullptr)
            return std::nullopt;
        std::vector<std::string> parts{counted(demand_.cpus, "CPU")};
        if (demand_.memory > 0)
            parts.push_back(format_size(demand_.memory));
        for (const Gres& gres : demand_.gres)
            parts.push_back(describe(gres));
        const std::string needs = joined(parts, ", ");
        if (able == 0)
            return Cause{fmt::format("no node has all of {} in {}, though each is on some node",
                                     needs, room()),
                         "ask for less of one"};
        return Cause{fmt::format("only {} of the {} asked for can give {} with {}", able,
                                 counted(demand_.nodes, "node"), room(), needs),
                     "ask for less on each node, or for fewer nodes"};
    }

    const Request& request_;
    NodeDemand demand_;
    std::vector<Candidate> open_;
    const Shape* culprit_ = nullptr;
};

/// The counts that Mortise would have chosen, had the request left them open.
std::optional<std::string> better_counts(const Request& request, const Candidates& candidates,
                                         SelectQuirks quirks) {
    // A count above every node's is best answered with the most, and not with the fewest.
    if (request.blocks > 0 &&
        std::ranges::all_of(candidates.shapes, [&](const Candidate& candidate) {
            return block_count(candidate.shape->hardware) < request.blocks;
        }))
        return std::nullopt;
    Request open = request;
    open.blocks = 0;
    auto fit = request.blocks > 0 ? search_blocks(open, candidates, quirks) : std::nullopt;
    if (!fit && request.max_nodes > 0) {
        open.max_nodes = 0;
        fit = search_blocks(open, candidates, quirks);
    }
    if (!fit)
        return std::nullopt;
    std::vector<std::string> options;
    if (fit->demand.nodes != node_range(request, candidates).least)
        options.push_back(fmt::format("--nodes={}", fit->demand.nodes));
    if (request.blocks > 0 && fit->blocks == every_block)
        return "drop --blocks to get whole nodes";
    if (request.blocks > 0)
        options.push_back(fmt::format("--blocks={}", fit->blocks));
    return fmt::format("ask for {}", fmt::join(options, " "));
}

} // namespace

std::string explain_refusal(const Request& request, const Candidates& candidates,
                            SelectQuirks quirks) {
    const Cause cause = Diagnosis(request, candidates).cause();
    return fmt::format("{}: {}", cause.problem,
                       better_counts(request, candidates, quirks).value_or(cause.remedy));
}

} // namespace mortise
