#include "slurm/client/card_reports.hpp"

#include <unistd.h>

namespace mortise::slurm {

void publish_cards(const Controller& controller, const fpga::CardManager& manager) {
    const std::string& node = manager.node().name;
    if (manager.node().cards.empty())
        return;
    // A slow health check must not overwrite the newer report of a step.
    const Descriptor lock = manager.lock_report();
    const fpga::NodeReport report = manager.examine();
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

bool is_loaded_somewhere(const std::string& digest) try {
    return std::ranges::any_of(Controller().nodes(), [&](const NodeStatus& node) {
        return std::ranges::count(fpga::decode_report(node.extra), digest,
                                  &fpga::CardReport::digest) > 0;
    });
} catch (const Error&) {
    return false;
}

ImageRequest describe_image(const std::string& value, const Site& site, const fpga::Store& store) {
    const std::string label = std::filesystem::path(value).filename();
    const std::vector<fpga::Build> builds = fpga::about_image(label, [&] {
        if (!fpga::names_a_file(value))
            return store.builds(value);
        fpga::check_files_allowed(site);
        if (access(value.c_str(), F_OK) != 0 && errno == ENOENT)
            return std::vector<fpga::Build>{};
        const Descriptor file = fpga::open_for_reading(value);
        const fpga::Image image =
            fpga::read_loadable_image(fpga::Bytes(file), value, site.fpga.kinds);
        return std::vector<fpga::Build>{{value, fpga::digest_of(fpga::Bytes(file)), image}};
    });
    ImageRequest request{.label = label, .needs_dependency = builds.empty()};
    if (builds.empty())
        return request;
    request.digest = builds.front().digest;
    std::vector<std::string> digests;
    for (const fpga::Build& build : builds) {
        request.targets.push_back(build.image.target);
        digests.push_back(build.digest);
    }
    fpga::find_nodes(request, digests, working_cards(Controller()));
    return request;
}

} // namespace mortise::slurm
