#include "slurm/client/card_reports.hpp"

#include "site/site_file.hpp"

namespace mortise::slurm {

void publish_cards(const Controller& controller, const fpga::CardManager& manager,
                   const std::string& node) {
    if (!manager.has_cards())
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

ImageRequest describe_image(const std::string& value, const std::filesystem::path& site_file) {
    const Site site = load_site(site_file);
    const std::vector<fpga::Build> builds = fpga::about_image(value, [&] {
        if (!fpga::names_a_file(value))
            return fpga::Store(site, site_file).builds(value);
        fpga::check_files_allowed(site);
        const Descriptor file = fpga::open_for_reading(value);
        const fpga::Image image = fpga::read_loadable_image(fpga::Bytes(file));
        return std::vector<fpga::Build>{{value, fpga::digest_of(fpga::Bytes(file)), image}};
    });
    ImageRequest request{.label = std::filesystem::path(value).filename(),
                         .digest = builds.at(0).digest};
    std::vector<std::string> digests;
    for (const fpga::Build& build : builds) {
        request.targets.push_back(build.image.target);
        digests.push_back(build.digest);
    }
    fpga::find_nodes(request, digests, working_cards(Controller()));
    return request;
}

} // namespace mortise::slurm
