#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "site/device_blocks.hpp"
#include "site/site_file.hpp"

#include <nlohmann/json.hpp>

namespace mortise::cli {
namespace {

Json as_json(const Machine& machine) {
    const Hardware& hardware = machine.hardware;
    Json gpus = Json::array();
    for (const Gpu& gpu : hardware.gpus)
        gpus.push_back({{"pci", gpu.pci},
                        {"socket", gpu.socket},
                        {"cores", text_or_null(gpu.cores)},
                        {"vendor", name_of(gpu.vendor)},
                        {"type", gpu.type},
                        {"file", text_or_null(gpu.file)}});
    Json fpgas = Json::array();
    for (const Card& card : machine.cards)
        fpgas.push_back({{"pci", card.fpga.pci},
                         {"type", card.fpga.type},
                         {"interface_id", text_or_null(card.fpga.shell.interface_id)},
                         {"afu_id", text_or_null(card.loaded_id)},
                         {"platform", text_or_null(card.fpga.shell.platform)},
                         {"socket", card.fpga.socket},
                         {"cores", text_or_null(card.fpga.cores)},
                         {"vendor", name_of(card.fpga.vendor)},
                         {"files", card.fpga.files},
                         {"temperature", card.temperature ? Json(*card.temperature) : Json()},
                         {"fault", text_or_null(card.fault)}});
    return {{"name", machine.host},
            {"sockets", hardware.sockets},
            {"cores", machine.cores},
            {"threads", machine.threads},
            {"memory_mib", hardware.memory > 0 ? Json(hardware.memory) : Json()},
            {"gpus", gpus},
            {"fpgas", fpgas}};
}

} // namespace

void discover_command(Source source, const std::filesystem::path& site_file, bool json) {
    if (!site_file.empty())
        source.kinds = load_card_kinds(site_file);
    const Machine machine = discover(source);
    for (const std::string& warning : machine.warnings)
        fmt::print(stderr, "mortise: warning: {}\n", warning);
    if (json) {
        print_json(as_json(machine));
        return;
    }
    fmt::print("{}", format_group({.names = {machine.host}, .hardware = machine.hardware}));
    if (has_socket_with_several_devices(machine.hardware))
        fmt::print("# {}\n", device_blocks_advice);
    for (const Card& card : machine.cards)
        if (!card.passing_files.empty())
            fmt::print("# {} also has {}: add to its files any that is there from each boot on\n",
                       card.fpga.pci, fmt::join(card.passing_files, ", "));
    for (const Card& card : machine.cards)
        fmt::print("# {} holds {}{}{}\n", card.fpga.pci,
                   card.loaded_id.empty() ? "no known image" : card.loaded_id,
                   card.temperature ? fmt::format(", at {} C", *card.temperature) : "",
                   card.fault.empty() ? "" : ", and " + card.fault);
}

} // namespace mortise::cli
