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

TEST(DeviceCores, TheyImplyTheSocket) {
    const Site site = site_of_gpus("{ type = 'k40', cores = '8-9,12' }");
    EXPECT_EQ(site.groups.front().hardware.gpus.front().socket, 1);
    EXPECT_THAT(format_site(site), HasSubstr(R"(socket = 1, cores = "8-9,12")"));
}

TEST(DeviceCores, WrongOnesAreNamed) {
    for (const auto& [keys, message] :
         {std::pair("cores = '0-7,16-23'", R"("16-23" is not a range of cores from 0 to 15)"),
          std::pair("cores = '3-1'", "not a range"), std::pair("cores = '1-2-3'", "not a range"),
          std::pair("cores = ','", "not cores of one socket"),
          std::pair("cores = '6-9'", R"("6-9" are not cores of one socket)"),
          std::pair("cores = '8-9', socket = 0", "are on socket 1, not 0")}) {
        const std::string gpu = fmt::format("{{ type = 'k40', {} }}", keys);
        EXPECT_THAT(error_of([&] { site_of_gpus(gpu); }), HasSubstr(message));
    }
}

} // namespace mortise
