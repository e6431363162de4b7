// The body of a HealthCheckProgram for nodes with cards. slurmd gives that program only the node's
// name, so a slurm.conf that is not where Slurm looks by default must be named by a script.
#include "slurm/client/card_reports.hpp"
#include "slurm/common/site_search.hpp"

#include <cstdio>

int main(int count, char** arguments) try {
    using namespace mortise;
    const char* node = std::getenv("SLURMD_NODENAME");
    if (node == nullptr || count > 2)
        throw Error("usage: SLURMD_NODENAME=NODE fpga-health [SLURM_CONF]");
    const slurm::Controller controller(count == 2 ? arguments[1] : "");
    slurm::publish_cards(controller, fpga::CardManager(slurm::find_site(), node), node);
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "mortise: %s\n", failure.what());
    return 1;
}
