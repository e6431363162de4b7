#include "status/metrics.hpp"

#include <fmt/ranges.h>

namespace mortise::status {
namespace {

/// Bytes that are not UTF-8 would spoil the whole scrape, so all but ASCII are spelled in hex.
std::string escaped(std::string_view text) {
    std::string result;
    for (const char letter : text)
        if (letter == '"' || letter == '\\')
            result += {'\\', letter};
        else if (letter >= ' ' && letter <= '~' && letter != '%')
            result += letter;
        else
            result += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    return result;
}

void add_devices(const NodeUse& node, const BlockUse& block, Exposition& metrics) {
    constexpr std::array<std::pair<std::string_view, const char*>, 5> states{
        {{"held", "busy"},
         {"free", "idle"},
         {"unused", "unused"},
         {"stranded", "stranded"},
         {"unavailable", "unavailable"}}};
    for (const DeviceUse& device : block.devices)
        // Every state gets a sample, so that a series never vanishes.
        for (const auto& [state, label] : states)
            metrics.add(
                "mortise_devices", "GPUs and FPGA cards.",
                {{"kind", device.kind->name}, {"type", std::string(device.type)}, {"state", label}},
                node.state_of(block, device) == state ? 1 : 0);
}

void add_block(const NodeUse& node, const BlockUse& block, Exposition& metrics) {
    const std::string_view own = !block.holders.empty() ? "held"
                                 : node.takes_jobs()    ? "free"
                                                        : "unavailable";
    for (const char* state : {"held", "free", "unavailable"})
        metrics.add("mortise_blocks", "Blocks of the nodes that are shared by blocks.",
                    {{"state", state}}, own == state ? 1 : 0);
}

} // namespace

void Exposition::add(const char* name, const char* help, const Labels& labels, double value) {
    std::vector<std::string> pairs;
    for (const auto& [key, text] : labels)
        pairs.push_back(fmt::format(R"({}="{}")", key, escaped(text)));
    Family& family = families_[name];
    family.help = help;
    family.samples[pairs.empty() ? "" : fmt::format("{{{}}}", fmt::join(pairs, ","))] += value;
}

std::string Exposition::text() const {
    std::string text;
    for (const auto& [name, family] : families_) {
        text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.help,
                            name.ends_with("_total") ? "counter" : "gauge");
        for (const auto& [labels, value] : family.samples)
            text += fmt::format("{}{} {}\n", name, labels, value);
    }
    return text;
}

void add_cluster_metrics(const ClusterState& cluster, Exposition& metrics) {
    for (const NodeUse& node : cluster.nodes())
        for (const BlockUse& block : node.blocks) {
            add_devices(node, block, metrics);
            if (node.share == Share::blocks)
                add_block(node, block, metrics);
        }
    for (const CardUse& card : cluster.cards()) {
        const fpga::CardReport& report = card.report;
        const Labels labels{{"node", card.node}, {"pci", report.card.pci}};
        metrics.add("mortise_card_healthy", "Whether an FPGA card has no fault.", labels,
                    report.fault.empty() ? 1 : 0);
        if (report.temperature)
            metrics.add("mortise_card_temperature_celsius", "The temperature of an FPGA card.",
                        labels, *report.temperature);
        metrics.add("mortise_image_loads_total", "Images loaded on a card since its node booted.",
                    labels, report.loads);
        metrics.add("mortise_image_skips_total", "Jobs that found their image on the card already.",
                    labels, report.skips);
    }
}

} // namespace mortise::status
