#include "site/devices.hpp"
#include "site/gpu_numbering.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

namespace mortise {
namespace {

Site site_of_gpus(std::string_view gpus) {
    return parse_site(fmt::format("[[nodes]]\nnames = 'n'\nsockets = 2\ncores_per_socket = 8\n"
                                  "memory = '8G'\ngpus = [{}]\n",
                                  gpus),
                      "site.toml");
}

} // namespace

TEST(GpuNumbering, SlurmGathersTypes) {
    const Hardware medley{
        .gpus = {{.type = "k40"}, {.type = "arc"}, {.type = "p100"}, {.type = "k40"}}};
    EXPECT_THAT(slurm_gpu_order(medley), testing::ElementsAre(0, 3, 1, 2));
}

TEST(GpuNumbering, AnIndexSaysWhereSlurmHasAGpu) {
    const Site site = site_of_gpus("{ type = 'k40', socket = 0, index = 1 }, "
                                   "{ type = 'k40', socket = 1, index = 0 }");
    EXPECT_EQ(devices_by_index(site.groups.front().hardware, *gpu_kind).front().socket, 1);
    EXPECT_EQ(parse_site(format_site(site), "again.toml"), site);
    EXPECT_EQ(without_gpu_indices(site),
              site_of_gpus("{ type = 'k40', socket = 0 }, { type = 'k40', socket = 1 }"));
}

TEST(GpuNumbering, EveryIndexMustBeThere) {
    for (const char* gpus :
         {"{ type = 'k40', socket = 0, index = 0, count = 2 }",
          "{ type = 'k40', socket = 0, index = 0 }, { type = 'k40', socket = 0 }"})
        EXPECT_THAT(error_of([&] { site_of_gpus(gpus); }), HasSubstr("no GPU has index = 1"));
}

} // namespace mortise
