#include "sandbox/blueprint.hpp"

#include "hardware/machine.hpp"
#include "os/text_file.hpp"
#include "sandbox/sockets.hpp"
#include "site/site_file.hpp"
#include "util/error.hpp"

namespace mortise::sandbox {
namespace {

namespace fs = std::filesystem;

/// slurmd will not start with a device whose file is missing.
bool is_usable(const std::string& pci, const std::string& file) {
    const bool usable = fs::is_character_file(file);
    if (!usable)
        fmt::print(stderr, "mortise: leaving out device {}, which has no device file\n", pci);
    return usable;
}

std::optional<std::string> recorded_in(const fs::path& file) {
    return fs::exists(file) ? std::optional(read_file(file)) : std::nullopt;
}

void record_in(const fs::path& file, const std::optional<std::string>& text) {
    if (text)
        write_file(file, *text);
    else
        fs::remove(file);
}

} // namespace

void record_blueprint(const StateDirectory& directory, const Blueprint& blueprint) {
    if (blueprint.emulated)
        write_file(directory.emulated_site(), format_site(blueprint.site));
    record_in(directory.given_site(), blueprint.site_text);
    record_in(directory.rehearsed_conf(), blueprint.rehearsed);
}

std::optional<Blueprint> last_blueprint(const StateDirectory& directory) {
    if (!fs::exists(directory.emulated_site()))
        return std::nullopt;
    return Blueprint{.site = load_site(directory.emulated_site()),
                     .site_text = recorded_in(directory.given_site()),
                     .rehearsed = recorded_in(directory.rehearsed_conf())};
}

Blueprint this_machine() {
    Hardware hardware = discover({}).hardware;
    std::erase_if(hardware.gpus, [](const Gpu& gpu) { return !is_usable(gpu.pci, gpu.file); });
    std::erase_if(hardware.fpgas, [](const Fpga& card) {
        return !is_usable(card.pci, card.files.empty() ? "" : card.files.front());
    });
    return {plain_site({{.names = {"localhost"}, .hardware = hardware}}), false};
}

void check_blueprint(const Blueprint& blueprint) {
    const std::vector<std::string> nodes = blueprint.site.node_names();
    if (nodes.size() > most_nodes)
        throw Error(
            "the site has {} nodes, and a private cluster runs at most {}: try a part of it",
            nodes.size(), most_nodes);

    check_loopback_resolves();
}

} // namespace mortise::sandbox
