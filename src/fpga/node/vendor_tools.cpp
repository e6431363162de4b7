#include "fpga/node/vendor_tools.hpp"

#include "fpga/image/formats.hpp"
#include "fpga/image/staging.hpp"
#include "fpga/node/card_failure.hpp"
#include "util/pattern.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace mortise::fpga {
namespace {

constexpr unsigned long dfl_port_reset = 0xB640;
constexpr unsigned long intel_fpga_port_reset = 0xB540;

/// OPAE's tools take an address in four parts.
CardCommand opae_command(CardCommand words, const Card& card) {
    const auto parts = split(card.fpga.pci, ":.");
    std::size_t part = 0;
    for (const char* option : {"-S", "-B", "-D", "-F"})
        words.insert(words.end(), {option, fmt::format("0x{}", parts.at(part++))});
    return words;
}

std::string xrt_tool(const CommandRunner& runner) {
    return runner.find({"xrt-smi", "xbutil"});
}

} // namespace

void VendorTools::ask_health(Card& card) const try {
    const CardKind* kind = kind_of(card);
    if (kind == nullptr)
        return;
    card.shows_loaded_id = !kind->loaded_id.empty();
    const std::string output =
        runner_.run(card, runner_.resolve(kind->health, card), Purpose::health);
    const auto found = [&](const std::string& pattern) {
        return pattern.empty() ? "" : printable(first_match(pattern, output).value_or(""));
    };
    if (const std::string id = found(kind->loaded_id); id != kind->blank_id)
        card.loaded_id = id;
    if (const auto degrees = parse_real(found(kind->temperature)))
        card.temperature = static_cast<unsigned>(std::clamp(*degrees, 0.0, 1000.0));
    if (first_match(kind->healthy, output))
        return;
    // The id of a private design stays out of the node's reason.
    std::string said = joined(split(output, " \t\r\n"), " ");
    if (const auto place = said.find(card.loaded_id);
        !card.loaded_id.empty() && place != std::string::npos)
        said.replace(place, card.loaded_id.size(), "...");
    card.fault = fmt::format("is not well, by what {} says: {}",
                             std::filesystem::path(kind->health.front()).filename().string(),
                             last_line_of(said));
} catch (const CardFailure& failure) {
    card.fault = fmt::format("cannot be examined: {}", failure.what());
}

void VendorTools::load(const Card& card, const Build& build) const {
    if (const CardKind* kind = kind_of(card))
        runner_.run(
            card,
            runner_.resolve(kind->load, card, {{"image", build.file}, {"id", build.image.id}}),
            Purpose::load);
    else if (card.driver == Driver::xrt)
        for (const std::string& address : card.addresses())
            runner_.run(card, {xrt_tool(runner_), "program", "-d", address, "-u", build.file},
                        Purpose::load);
    else
        load_intel(card, build);
}

/// Not with aocl, which numbers cards in its own way, so that a wrong guess would program another
/// job's. It only hands the .gbs inside an .aocx to OPAE, which takes an address.
void VendorTools::load_intel(const Card& card, const Build& build) const {
    CardCommand command = opae_command({runner_.find({"fpgaconf"})}, card);
    std::optional<StagedFile> inner;
    if (build.image.format != Format::gbs) {
        inner.emplace(settings_.spool);
        unpack_aocx(Bytes(open_for_reading(build.file)),
                    [&](std::string_view piece) { inner->append(piece); });
        inner->add_extension(".gbs");
    }
    command.push_back(inner ? inner->path() : build.file);
    runner_.run(card, command, Purpose::load);
}

void VendorTools::reset(const Card& card) const {
    if (const CardKind* kind = kind_of(card)) {
        runner_.run(card, runner_.resolve(kind->reset, card), Purpose::care);
    } else if (card.driver == Driver::xrt) {
        const std::string output = runner_.run(
            card, {xrt_tool(runner_), "reset", "-d", card.fpga.pci, "--force"}, Purpose::care);
        if (output.find("Reset failed") != std::string::npos) // and yet it exits with 0
            throw CardFailure("the driver refused to reset card {}: {}", card.fpga.pci,
                              last_line_of(first_match("ERROR: *(.*)", output).value_or(output)));
    } else {
        reset_intel(card);
    }
}

void VendorTools::reset_intel(const Card& card) const {
    const std::filesystem::path file =
        settings_.root / std::filesystem::path(card.fpga.files.front()).relative_path();
    const Descriptor port(open(file.c_str(), O_RDWR | O_CLOEXEC));
    const unsigned long request =
        card.driver == Driver::dfl ? dfl_port_reset : intel_fpga_port_reset;
    // Only an emulated port answers ENOTTY.
    if (!port || (ioctl(port.number(), request) < 0 && errno != ENOTTY))
        throw CardFailure("cannot reset {}: {}", file.string(),
                          std::generic_category().message(errno));
    if (card.has_errors)
        runner_.run(card,
                    opae_command({runner_.find({"fpgainfo"}), "errors", "all", "--clear"}, card),
                    Purpose::care);
}

bool VendorTools::reset_unloads(const Card& card) const {
    const CardKind* kind = kind_of(card);
    return kind != nullptr ? kind->reset_unloads : card.driver == Driver::xrt;
}

void VendorTools::clear(const Card& card) const {
    const CardKind* kind = kind_of(card);
    const CardCommand& command = kind != nullptr ? kind->clear : settings_.clear;
    if (command.empty())
        return;
    for (const std::string& address : card.addresses())
        runner_.run(card, runner_.resolve(command, card, {{"pci", address}}), Purpose::care);
}

} // namespace mortise::fpga
