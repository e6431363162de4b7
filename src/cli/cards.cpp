// mortise fpga cards, job and fault.
#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "cli/table.hpp"
#include "fpga/emulation/emulation.hpp"
#include "fpga/node/card_node.hpp"
#include "site/site_file.hpp"
#include "status/job_name.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace mortise::cli {
namespace {

using status::CardUse;

std::vector<CardUse> cards_of(const status::ClusterState& cluster) {
    if (cluster.snapshot().hides_nodes)
        throw Error("you may not see this cluster's cards: Slurm's PrivateData hides their nodes");
    return cluster.cards();
}

Json as_json(const std::vector<CardUse>& cards) {
    Json list = Json::array();
    for (const auto& [node, index, report, holder] : cards)
        list.push_back({{"node", node},
                        {"index", index},
                        {"pci", report.card.pci},
                        {"type", report.card.type},
                        {"socket", report.card.socket},
                        {"interface_id", text_or_null(report.card.shell.interface_id)},
                        {"platform", text_or_null(report.card.shell.platform)},
                        {"afu_id", text_or_null(report.loaded_id)},
                        {"image", text_or_null(report.image)},
                        {"private", report.is_private},
                        {"temperature", report.temperature ? Json(*report.temperature) : Json()},
                        {"fault", text_or_null(report.fault)},
                        {"job", holder != nullptr ? Json(holder->id) : Json()}});
    return list;
}

Row row_for(const CardUse& use) {
    const fpga::CardReport& report = use.report;
    const Shell& shell = report.card.shell;
    Cell state{"free", Tone::free};
    if (use.holder != nullptr)
        state = {fmt::format("job {} {}", use.holder->label, use.holder->user), Tone::held};
    if (!report.fault.empty())
        state = {report.fault, Tone::fault};
    return {{use.node},
            {std::to_string(use.index)},
            {report.card.pci},
            {report.card.type},
            {shell.platform.empty() ? shell.text() : shell.platform},
            {report.shown_image().empty() ? "-" : report.shown_image()},
            {report.temperature ? fmt::format("{} C", *report.temperature) : "-"},
            state};
}

} // namespace

void cards_command(bool json) {
    const auto cluster = look_at_cluster();
    const std::vector<CardUse> cards = cards_of(*cluster);
    if (json) {
        print_json(as_json(cards));
        return;
    }
    std::vector<Row> rows{
        heading({"NODE", "CARD", "PCI", "TYPE", "SHELL", "IMAGE", "TEMP", "STATE"})};
    std::ranges::transform(cards, std::back_inserter(rows), row_for);
    print_table(rows, {"SHELL", "PCI", "TYPE"});
}

void job_cards_command(std::string job, bool json) {
    std::string node;
    const auto name = status::JobName::parse(job); // inside an array, the id means one member
    if (job.empty()) {
        const char* own_job = std::getenv("SLURM_JOB_ID");
        const char* own_node = std::getenv("SLURMD_NODENAME");
        if (own_job == nullptr)
            throw Error("this is not inside a job: name one, as in `mortise fpga job 12`");
        job = own_job;
        node = own_node != nullptr ? own_node : "";
    }
    const auto cluster = look_at_cluster();
    const auto is_wanted = [&](const status::Job& other) {
        return other.is_active() && (name ? name->names(other) : std::to_string(other.id) == job);
    };
    if (std::ranges::none_of(cluster->snapshot().jobs, is_wanted))
        throw Error("job {} is not running: see squeue", quote(job));
    std::vector<CardUse> cards = cards_of(*cluster);
    std::erase_if(cards, [&](const CardUse& card) {
        return card.holder == nullptr || !is_wanted(*card.holder) ||
               (!node.empty() && card.node != node);
    });
    if (json)
        print_json(as_json(cards));
    else
        for (const CardUse& card : cards)
            fmt::print("{}{}\n", node.empty() ? card.node + " " : "", card.report.card.pci);
}

void fault_command(const std::string& node, unsigned index, const std::string& fault) {
    const Site site = load_site(find_site_file());
    const NodeGroup* group = site.find_group(node);
    if (group == nullptr || index >= group->hardware.fpgas.size())
        throw Error("node {} has no card {}: see `mortise fpga cards`", quote(node), index);
    fpga::EmulatedCard(fpga::settings_for(site, node).root, group->hardware.fpgas[index].pci)
        .inject(fault);
}

} // namespace mortise::cli
