#include "fpga/placement/report.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace mortise::fpga {
namespace {

using Json = nlohmann::json;

constexpr const char* report_key = "mortise_fpgas";
constexpr std::size_t most_hinted_nodes = 32;

} // namespace

std::string encode(const NodeReport& report) {
    Json cards = Json::array();
    for (const CardReport& entry : report)
        cards.push_back({{"type", entry.card.type},
                         {"vendor", name_of(entry.card.vendor)},
                         {"socket", entry.card.socket},
                         {"pci", entry.card.pci},
                         {"interface_id", entry.card.shell.interface_id},
                         {"platform", entry.card.shell.platform},
                         {"private", entry.is_private},
                         {"loaded_id", entry.loaded_id},
                         {"image", entry.image},
                         {"digest", entry.digest},
                         {"failed_digest", entry.failed_digest},
                         {"last_used", entry.last_used},
                         {"temperature", entry.temperature ? Json(*entry.temperature) : Json()},
                         {"loads", entry.loads},
                         {"skips", entry.skips},
                         {"fault", entry.fault}});
    return Json{{report_key, cards}}.dump(-1, ' ', true, Json::error_handler_t::replace);
}

NodeReport decode_report(std::string_view text) try {
    NodeReport report;
    const Json json = Json::parse(text);
    for (const Json& entry : json.at(report_key)) {
        const Json& temperature = entry.at("temperature");
        report.push_back({.card = {.type = entry.at("type"),
                                   .vendor = vendor_named(entry.at("vendor").get<std::string>()),
                                   .socket = entry.at("socket"),
                                   .shell = {entry.at("interface_id"), entry.at("platform")},
                                   .pci = entry.at("pci")},
                          .is_private = entry.at("private"),
                          .loaded_id = entry.at("loaded_id"),
                          .image = entry.at("image"),
                          .digest = entry.at("digest"),
                          .failed_digest = entry.at("failed_digest"),
                          .last_used = entry.at("last_used"),
                          .temperature = temperature.is_null()
                                             ? std::nullopt
                                             : std::optional(temperature.get<unsigned>()),
                          .loads = entry.at("loads"),
                          .skips = entry.at("skips"),
                          .fault = entry.at("fault")});
    }
    return report;
} catch (const Json::exception&) {
    return {}; // the field is free for an administrator's notes until the node next reports
}

void find_nodes(ImageRequest& request, const std::vector<std::string>& digests,
                const std::map<std::string, NodeReport>& nodes) {
    std::multimap<std::uint64_t, SpareNode> by_age;
    for (const auto& [name, report] : nodes) {
        if (std::ranges::any_of(report, [&](const CardReport& entry) {
                return std::ranges::count(digests, entry.failed_digest) > 0;
            }))
            continue;
        SpareNode node{name};
        std::uint64_t image_used = 0;
        bool can_take = false;
        bool has_it = false;
        for (const CardReport& entry : report) {
            can_take =
                can_take || std::ranges::any_of(request.targets, [&](const ImageTarget& target) {
                    return fits(target, entry.card) == true;
                });
            has_it = has_it || std::ranges::count(digests, entry.digest) > 0;
            node.last_used = std::max(node.last_used, entry.last_used);
            image_used = std::max(image_used, entry.digest.empty() ? 0 : entry.last_used);
        }
        if (has_it && request.loaded_on.size() < most_hinted_nodes)
            request.loaded_on.push_back(name);
        if (can_take && !has_it)
            by_age.emplace(image_used, node);
    }
    for (const auto& [age, node] : by_age)
        if (request.spare.size() < most_hinted_nodes)
            request.spare.push_back(node);
}

std::optional<std::string> wanted_drain(const NodeReport& report, bool draining,
                                        const std::string& reason) {
    if ((draining || !reason.empty()) && !reason.starts_with(drain_prefix))
        return std::nullopt;
    std::vector<std::string> faults;
    for (const CardReport& entry : report)
        if (!entry.fault.empty())
            faults.push_back(fmt::format("FPGA {} {}", entry.card.pci, entry.fault));
    const std::string wanted =
        faults.empty() ? "" : fmt::format("{}{}", drain_prefix, fmt::join(faults, "; "));
    return wanted == (draining ? reason : "") ? std::nullopt : std::optional(wanted);
}

} // namespace mortise::fpga
