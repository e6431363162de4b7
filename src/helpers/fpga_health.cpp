// The body of a HealthCheckProgram for nodes with cards. slurmd gives that program only the node's
// name, so a script must call this one with the path of slurm.conf.
#include "slurm/card_reports.hpp"
#include "slurm/config.hpp"

#include <cstdio>

int main(int count, char** arguments) try {
    using namespace mortise;
    const char* node = std::getenv("SLURMD_NODENAME");
    if (node == nullptr || count != 2)
        throw Error("usage: SLURMD_NODENAME=NODE fpga-health SLURM_CONF");
    const std::filesystem::path conf = arguments[1];
    const fpga::Keeper keeper(conf.parent_path() / slurm::site_file_name, node);
    slurm::publish_cards(slurm::Controller(conf), keeper, node);
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "mortise: %s\n", failure.what());
    return 1;
}
