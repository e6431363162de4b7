// Does for qsub what spank/fpga does for sbatch, so that qsub need not load the image libraries.
// It prints what the node must load, a NUL, and the request for the controller.
#include "slurm/card_reports.hpp"
#include "slurm/config.hpp"

#include <cstdio>

int main(int count, char** arguments) try {
    using namespace mortise;
    if (count != 3)
        throw Error("usage: describe-image SLURM_CONF NAME|FILE");
    const std::filesystem::path conf = arguments[1];
    const std::string image = arguments[2];
    const slurm::Controller controller(conf);
    fmt::print("{}{}{}", fpga::anchored(image), '\0',
               encode(slurm::describe_image(image, conf.parent_path() / slurm::site_file_name)));
    return 0;
} catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
}
