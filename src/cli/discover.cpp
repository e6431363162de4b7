#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "site/site_file.hpp"

namespace mortise::cli {
namespace {

Json as_json(const Machine& machine) {
    const Hardware& hardware = machine.hardware;
    Json gpus = Json::array();
    for (const Gpu& gpu : hardware.gpus)
        gpus.push_back({{"pci", gpu.pci},
                        {"socket", gpu.socket},
                        {"vendor", name_of(gpu.vendor)},
                        {"type", gpu.type},
                        {"file", text_or_null(gpu.file)}});
    return {{"name", machine.host},
            {"sockets", hardware.sockets},
            {"cores", machine.cores},
            {"threads", machine.threads},
            {"memory_mib", hardware.memory > 0 ? Json(hardware.memory) : Json()},
            {"gpus", gpus}};
}

} // namespace

void discover_command(const Source& source, bool json) {
    const Machine machine = discover(source);
    for (const std::string& warning : machine.warnings)
        fmt::print(stderr, "mortise: warning: {}\n", warning);
    if (json)
        print_json(as_json(machine));
    else
        fmt::print("{}", format_group({.names = {machine.host}, .hardware = machine.hardware}));
}

} // namespace mortise::cli
