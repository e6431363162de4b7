#include "site/device_blocks.hpp"
#include "site/gpu_parts.hpp"
#include "slurmconf/compare.hpp"
#include "util/strings.hpp"

namespace mortise::slurmconf {
namespace {

constexpr const char* take_from_discover =
    "copy what `mortise discover` prints there into the site file, and render again";

struct HardwareComparison {
    const std::string& node;
    const Hardware& declared;
    const Hardware& found;
    Severity severity;
    Findings& findings;

    /// Of the site's sockets in each of the machine's.
    [[nodiscard]] unsigned ratio() const {
        return declared.all_cores() == found.all_cores()
                   ? std::max(declared.sockets / found.sockets, 1U)
                   : 1;
    }

    void compare_place(const auto& device, const auto& real, const std::string& name) const {
        // Cores that the site names may be more than the nearest, and then its block need not be.
        const std::set<unsigned> own = nearest_cores(declared, device.socket, device.cores);
        const std::set<unsigned> nearest = nearest_cores(found, real.socket, real.cores);
        if (real.socket != device.socket / ratio())
            findings.add(node, {severity,
                                fmt::format("{} is on socket {}, but the site has it on socket {}",
                                            name, real.socket, device.socket / ratio()),
                                take_from_discover});
        else if (ratio() > 1 && std::ranges::find_first_of(own, nearest) == own.end())
            findings.add(node, {severity,
                                fmt::format("{} is nearest to cores {}, but the site gives it {}",
                                            name, as_ranges(nearest), as_ranges(own)),
                                take_from_discover});
    }

    template <typename Device>
    void compare_places(const std::vector<Device>& devices, const std::vector<Device>& reals,
                        const char* noun) const {
        if (devices.size() != reals.size()) {
            findings.add(node, {Severity::fault,
                                fmt::format("the site has {}, but the machine has {}",
                                            counted(devices.size(), noun), reals.size()),
                                take_from_discover});
            return;
        }
        for (std::size_t position = 0; position < devices.size(); ++position) {
            const Device& device = devices[position];
            const auto real = device.pci.empty()
                                  ? reals.begin() + static_cast<long>(position)
                                  : std::ranges::find(reals, device.pci, &Device::pci);
            if (real == reals.end())
                findings.add(node, {Severity::fault,
                                    fmt::format("the machine has no {} at {}", noun, device.pci),
                                    take_from_discover});
            else
                compare_place(device, *real, fmt::format("{} {}", noun, position));
        }
    }
};

} // namespace

void compare_hardware(const RequiredSettings& required, const std::string& node,
                      const ConfLine& settings, const Hardware& found, Findings& findings) {
    const Hardware& declared = required.site().find_group(node)->hardware;
    const HardwareComparison comparison{
        node, declared, found, required.places_jobs_on(node) ? Severity::fault : Severity::warning,
        findings};
    const unsigned parts = has_finer_sockets(settings) ? comparison.ratio() : declared.parts;
    // Many sites leave hyperthreads out on purpose.
    if (declared.sockets != found.sockets * parts || declared.all_cores() != found.all_cores())
        findings.add(node,
                     {comparison.severity,
                      fmt::format("the site has {}, but the machine has {}",
                                  processors_of(undivided(declared)), processors_of(found)),
                      "give both the site file and slurm.conf the counts that `slurmd -C` prints"});
    comparison.compare_places(whole_cards(declared.gpus), found.gpus, "GPU");
    comparison.compare_places(declared.fpgas, found.fpgas, "card");
}

} // namespace mortise::slurmconf
