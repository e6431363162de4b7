// Does for qsub what spank/fpga does for sbatch, so that qsub need not load the image libraries.
// It prints what the node must load, a NUL, and the request for the controller.
#include "slurm/client/card_reports.hpp"
#include "slurm/common/site_search.hpp"

#include <cstdio>

int main(int count, char** arguments) try {
    using namespace mortise;
    if (count != 2)
        throw Error("usage: describe-image NAME|FILE");
    const std::string image = arguments[1];
    const slurm::Controller controller("");
    fmt::print("{}{}{}", fpga::anchored(image), '\0',
               encode(slurm::describe_image(image, slurm::find_site())));
    return 0;
} catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
}
