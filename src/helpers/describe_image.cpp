// Does for qsub what spank/fpga does for sbatch, so that qsub need not load the image libraries.
// It prints what the node must load, a NUL, and the request for the controller.
#include "site/site_file.hpp"
#include "slurm/client/card_reports.hpp"
#include "slurm/common/site_search.hpp"

#include <cstdio>

int main(int count, char** arguments) try {
    using namespace mortise;
    if (count != 3)
        throw Error("usage: describe-image NAME|FILE DEPENDENCIES");
    const slurm::Controller controller("");
    const Site site = load_site(slurm::find_site());
    const fpga::Store store(site, slurm::find_site());
    const std::string image = store.anchored(arguments[1]);
    ImageRequest request = slurm::describe_image(image, site, store);
    if (request.needs_dependency && std::string_view(arguments[2]).empty())
        throw missing_image(request, "-W depend=afterok:JOB");
    request.needs_dependency = false; // Slurm hears of some kinds only later
    fmt::print("{}{}{}", image, '\0', encode(request));
    return 0;
} catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
}
