#include "slurm/card_reports.hpp"

namespace mortise::slurm {

void publish_cards(const Controller& controller, const fpga::Keeper& keeper,
                   const std::string& node) {
    if (!keeper.has_cards())
        return;
    // A slow health check must not overwrite the newer report of a step.
    const Descriptor lock = keeper.lock_report();
    const fpga::NodeReport report = keeper.examine();
    const NodeStatus status = controller.node(node);
    if (const auto reason = fpga::wanted_drain(report, status.draining, status.reason))
        controller.set_drain(node, *reason);
    if (const std::string text = fpga::encode(report); text != status.extra)
        controller.set_extra(node, text);
}

std::map<std::string, fpga::NodeReport> working_cards(const Controller& controller) {
    std::map<std::string, fpga::NodeReport> reports;
    for (const NodeStatus& node : controller.nodes())
        if (!node.extra.empty() && !node.draining && node.state != "down")
            reports[node.name] = fpga::decode_report(node.extra);
    return reports;
}

} // namespace mortise::slurm
