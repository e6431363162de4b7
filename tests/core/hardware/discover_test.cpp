#include "fpga/emulation/emulation.hpp"
#include "hardware/gpus.hpp"
#include "hardware/machine.hpp"
#include "support.hpp"

#include <fstream>

namespace mortise {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

/// A sysfs tree of two sockets whose CPU numbers alternate, each with two cores of two threads.
class FakeRoot : public InFolder {
protected:
    void SetUp() override {
        write("sys/devices/system/cpu/online", "0-7");
        for (unsigned cpu = 0; cpu < 8; ++cpu) {
            const std::string folder = fmt::format("sys/devices/system/cpu/cpu{}/topology/", cpu);
            write(folder + "physical_package_id", std::to_string(cpu % 2));
            write(folder + "core_id", std::to_string(cpu / 2 % 2));
            write(folder + "core_siblings", socket_mask(cpu % 2));
            write(folder + "thread_siblings", fmt::format("{:x}", 0x11U << (cpu % 4)));
        }
        write("proc/meminfo", "MemTotal: 16777216 kB");
        write("proc/cpuinfo", "");
    }

    static std::string socket_mask(unsigned socket) { return socket == 0 ? "55" : "aa"; }

    void write(const std::string& file, const std::string& content) const {
        fs::create_directories((root / file).parent_path());
        std::ofstream(root / file) << content << "\n";
    }

    void add_device(const std::string& pci, PciIdentity identity, const std::string& cpus) const {
        const std::string folder = "sys/bus/pci/devices/" + pci + "/";
        write(folder + "vendor", fmt::format("{:#06x}", identity.vendor));
        write(folder + "device", fmt::format("{:#06x}", identity.device));
        write(folder + "class", fmt::format("{:#06x}00", identity.device_class));
        write(folder + "local_cpus", cpus);
    }

    void add_nvidia(const std::string& pci, unsigned socket, unsigned minor) const {
        add_device(pci, {0x10de, 0x1db4, 0x0302}, socket_mask(socket));
        write("proc/driver/nvidia/gpus/" + pci + "/information",
              fmt::format("Model: \t\t Tesla V100\nDevice Minor: \t {}\n", minor));
    }

    void add_amd(const std::string& pci, unsigned minor, unsigned kfd_node) const {
        add_device(pci, {0x1002, 0x740c, 0x0380}, socket_mask(0));
        write(fmt::format("sys/bus/pci/devices/{}/drm/renderD{}/dev", pci, minor), "");
        write(fmt::format("sys/class/kfd/kfd/topology/nodes/{}/properties", kfd_node),
              fmt::format("simd_count 440\ndrm_render_minor {}", minor));
    }

    [[nodiscard]] std::vector<std::string> gpus() const {
        std::vector<std::string> lines;
        for (const Gpu& gpu : discover({.root = root}).hardware.gpus)
            lines.push_back(fmt::format("{} {} {}", gpu.pci, gpu.socket, gpu.file));
        return lines;
    }
};

} // namespace

TEST_F(FakeRoot, CpuNumbersThatAlternate) {
    const Machine machine = discover({.root = root});
    EXPECT_EQ(machine.hardware, (Hardware{2, 2, 2, 16384, {}}));
    EXPECT_EQ(std::pair(machine.cores, machine.threads), std::pair(4U, 8U));
    EXPECT_THAT(machine.warnings, ElementsAre());
}

TEST_F(FakeRoot, NvidiaGpusFollowPciOrderNotSocketsOrMinors) {
    add_nvidia("0000:af:00.0", 0, 0);
    add_nvidia("0000:3b:00.0", 1, 1);
    add_device("0000:01:00.0", {0x1a03, 0x2000, 0x0300}, socket_mask(0)); // an ASPEED console
    EXPECT_THAT(gpus(), ElementsAre("0000:3b:00.0 1 /dev/nvidia1", "0000:af:00.0 0 /dev/nvidia0"));
}

TEST_F(FakeRoot, AmdGpusFollowTheKernelsOrder) {
    add_amd("0000:11:00.0", 129, 10);
    add_amd("0000:c1:00.0", 128, 9);
    EXPECT_THAT(gpus(), ElementsAre("0000:c1:00.0 0 /dev/dri/renderD128",
                                    "0000:11:00.0 0 /dev/dri/renderD129"));
}

TEST_F(FakeRoot, AGpuWithoutDriverOrSocketIsListedLastWithWarnings) {
    add_device("0000:10:00.0", {0x10de, 0x1db4, 0x0302}, "ff");
    add_nvidia("0000:20:00.0", 1, 0);
    EXPECT_THAT(gpus(), ElementsAre("0000:20:00.0 1 /dev/nvidia0", "0000:10:00.0 0 "));
    EXPECT_THAT(discover({.root = root}).warnings,
                ElementsAre(HasSubstr("no single socket"), HasSubstr("load its driver")));
}

TEST_F(FakeRoot, ACardIsOnTheSocketOfItsLocalCpus) {
    fpga::emulate_cards(root, {{.type = "arria10", .pci = "0000:af:00.0"}}, "/bin/true");
    write("sys/devices/pci0000:00/0000:af:00.0/local_cpulist", "1,3,5,7");
    EXPECT_EQ(discover({.root = root}).hardware.fpgas.at(0).socket, 1U);
}

TEST(Gpus, OnlyDevicesThatComputeCount) {
    EXPECT_EQ(gpu_vendor({0x8086, 0x3e96, 0x0300}), Vendor::intel);
    EXPECT_EQ(gpu_vendor({0x1002, 0x74a1, 0x1200}), Vendor::amd);
    EXPECT_EQ(gpu_vendor({0x1002, 0x515e, 0x0300}), std::nullopt); // ES1000
    EXPECT_EQ(gpu_vendor({0x102b, 0x0534, 0x0300}), std::nullopt); // Matrox G200
    EXPECT_EQ(gpu_vendor({0x10de, 0x1ac2, 0x0680}), std::nullopt); // NVSwitch
    EXPECT_EQ(gpu_vendor({0x8086, 0x09c4, 0x1200}), std::nullopt); // Arria 10
}

TEST(Gpus, TypesAreSafeInSlurm) {
    EXPECT_EQ(gpu_type("GV100GL [Tesla V100 SXM2 16GB]", Vendor::nvidia, 1),
              "tesla_v100_sxm2_16gb");
    EXPECT_EQ(gpu_type("4th Gen Graphics", Vendor::intel, 1), "intel_4th_gen_graphics");
    EXPECT_EQ(gpu_type("", Vendor::amd, 0x740c), "amd_740c");
}

} // namespace mortise
