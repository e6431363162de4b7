#include "site/device_blocks.hpp"

#include "site/block.hpp"
#include "site/site_file.hpp"
#include "support.hpp"
#include "util/strings.hpp"

namespace mortise {
namespace {

/// Two sockets of 12 cores.
Site by_device(std::string_view gpus, std::string_view more = "") {
    return parse_site(fmt::format("[[nodes]]\nnames = 'n1'\nsockets = 2\ncores_per_socket = 12\n"
                                  "memory = '24G'\ngpus = [{}]\n{}\n"
                                  "[[queues]]\nname = 'all'\nblock = 'device'\n",
                                  gpus, more),
                      "site.toml");
}

std::vector<std::string> cores_of_gpus(const Site& site) {
    const Hardware& hardware = site.groups.at(0).hardware;
    std::vector<std::string> cores;
    cores.reserve(hardware.gpus.size());
    for (const Gpu& gpu : hardware.gpus)
        cores.push_back(as_ranges(nearest_cores(hardware, gpu.socket, "")));
    return cores;
}

constexpr const char* two_on_each =
    "{ type = 'a', socket = 0, count = 2 }, { type = 'a', socket = 1, count = 2 }";

TEST(DeviceBlocks, TheDevicesOfASocketShareItEqually) {
    const Site site = by_device(two_on_each);
    EXPECT_THAT(cores_of_gpus(site), testing::ElementsAre("0-5", "6-11", "12-17", "18-23"));
    EXPECT_EQ(memory_of_blocks(site.groups[0].hardware, 1), 6144U);
    EXPECT_THAT(cores_left_over(site), testing::IsEmpty());
}

TEST(DeviceBlocks, NamedCoresComeFirstAndThoseLeftOverAreNamed) {
    const Site site = by_device("{ type = 'a', socket = 0 }, { type = 'a', cores = '0-5' }");
    EXPECT_THAT(cores_of_gpus(site), testing::ElementsAre("6-11", "0-5"));
    EXPECT_THAT(cores_left_over(site), testing::ElementsAre(testing::StartsWith(
                                           "On n1, cores 12-23 are in blocks without a device, so "
                                           "a device's block has only 6 cores and 6GiB: ")));
}

TEST(DeviceBlocks, TheSystemsCoresComeOutOfTheirBlocks) {
    for (const char* cores : {"'0,6,12,18'", "[0, 6, 12, 18]", "'0; 6; 12; 18'"}) {
        const Site site = by_device(two_on_each, fmt::format("os_cores = {}", cores));
        EXPECT_EQ(cores_per_block(site.groups[0].hardware), 5U) << cores;
        EXPECT_THAT(cores_left_over(site), testing::IsEmpty());
    }
    EXPECT_THAT(cores_left_over(by_device(two_on_each, "os_cores = 0")),
                testing::ElementsAre(HasSubstr("only 5 cores, so 3 of the others")));
}

TEST(DeviceBlocks, ASiteIsWrittenWithItsRealSockets) {
    const Site site = by_device(two_on_each, "os_cores = '0,6,12,18'");
    EXPECT_THAT(format_site(site), HasSubstr("sockets = 2\ncores_per_socket = 12\n"));
    EXPECT_EQ(parse_site(format_site(site), "site.toml"), site);
}

TEST(DeviceBlocks, CoresThatMakeNoBlocksAreNamedWithTheirNode) {
    const auto fault = [](const char* gpus, const char* more = "") {
        return error_of([&] { by_device(gpus, more); });
    };
    EXPECT_THAT(fault("{ type = 'a', cores = '0-5' }, { type = 'a', cores = '4-9' }"),
                HasSubstr("on n1, the cores 0-5 of one device overlap 4-9"));
    EXPECT_THAT(fault("{ type = 'a', socket = 0, count = 5 }"),
                HasSubstr("on n1, the 12 cores 0-11 do not divide among 5 devices"));
    EXPECT_THAT(fault("{ type = 'a', cores = '20-24' }"),
                HasSubstr("\"20-24\" is not a range of cores from 0 to 23"));
    EXPECT_THAT(fault(two_on_each, "os_cores = '0-2'"),
                HasSubstr("leaves one block 3 cores and another 6"));
    EXPECT_THAT(fault(two_on_each, "os_cores = '0-23'"), HasSubstr("leaves jobs no core"));
}

} // namespace
} // namespace mortise
