// Stands in for fpgaconf, fpgainfo and xbutil (xrt-smi) on an emulated node, with the same
// arguments. It runs as ROOT/bin/NAME, works on the tree below ROOT, and notes each call in
// ROOT/tools.log.
#include "fpga/emulation/emulation.hpp"
#include "fpga/image/image.hpp"
#include "hardware/cards.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace {

using namespace mortise;
namespace fs = std::filesystem;
using Words = std::vector<std::string>;

const std::string& value_after(const Words& words, std::string_view option) {
    const auto found = std::ranges::find(words, option);
    if (std::distance(found, words.end()) < 2)
        throw Error("{} is missing", option);
    return *std::next(found);
}

std::string opae_address(const Words& words) {
    const auto part = [&](const char* option) {
        return std::stoul(value_after(words, option), nullptr, 0);
    };
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", part("-S"), part("-B"), part("-D"), part("-F"));
}

Card card_with(const fs::path& root, const std::string& pci) {
    for (const Card& card : read_cards(root))
        if (std::ranges::count(card.addresses(), pci) > 0)
            return card;
    throw Error("there is no card {}", pci);
}

fpga::Image read_as(const fs::path& file, fpga::Format format) {
    fpga::Image image = fpga::read_image(fpga::Bytes(fpga::open_for_reading(file)));
    if (image.format != format || file.extension() != image.extension)
        throw Error("{} is not a file for this tool", file.string());
    return image;
}

/// An image whose bits end in "unloadable" is one that no card takes.
void load(const fpga::EmulatedCard& card, const fs::path& file, const fpga::Image& image) {
    const std::string fault = card.tool_fault();
    const Descriptor opened = fpga::open_for_reading(file);
    const fpga::Bytes bytes(opened);
    constexpr std::string_view mark = "unloadable";
    if (fault == "load-fails" || bytes.text(bytes.size() - mark.size(), mark.size()) == mark)
        throw Error("partial reconfiguration failed");
    if (fault == "load-hangs")
        pause();
    if (fault != "load-does-nothing")
        card.set_loaded_id(image.id);
}

/// The driver refuses any image after a kernel has hung, and skips the uuid that it has.
void program_alveo(const fs::path& root, const std::string& pci, const fs::path& file) {
    const fpga::Image image = read_as(file, fpga::Format::xclbin);
    const fpga::EmulatedCard card(root, pci);
    if (card.is_in_bad_state())
        throw Error("[xrt-smi] ERROR: Could not program device {}", pci);
    if (card_with(root, pci).loaded_id != image.id)
        load(card, file, image);
    fmt::print("INFO: xrt-smi program succeeded on {}\n", pci);
}

void reset_alveo(const fs::path& root, const std::string& pci) {
    const std::string fault = fpga::EmulatedCard(root, pci).tool_fault();
    if (fault == "reset-hangs")
        pause();
    if (fault == "reset-refused") {
        fmt::print("ERROR: Device or resource busy\nReset failed on Device[{}]\n", pci);
        return;
    }
    for (const std::string& address : card_with(root, pci).addresses()) {
        const fpga::EmulatedCard card(root, address);
        card.clear_errors();
        card.set_loaded_id(std::string(32, '0'));
    }
    fmt::print("Successfully reset Device[{}]\n", pci);
}

void act(const fs::path& root, const std::string& tool, const Words& words) {
    const std::string& verb = words.at(0);
    if (tool == "fpgaconf")
        load({root, opae_address(words)}, words.back(), read_as(words.back(), fpga::Format::gbs));
    else if (tool == "xbutil" && verb == "program")
        program_alveo(root, value_after(words, "-d"), value_after(words, "-u"));
    else if (tool == "xbutil" && verb == "reset")
        reset_alveo(root, value_after(words, "-d"));
    else if (tool == "fpgainfo" && verb == "errors" && std::ranges::count(words, "--clear") > 0)
        fpga::EmulatedCard(root, opae_address(words)).clear_errors();
    else
        throw Error("{} {} is not emulated", tool, verb);
}

} // namespace

int main(int count, char** arguments) try {
    const fs::path program = fs::absolute(arguments[0]);
    const fs::path root = program.parent_path().parent_path();
    const Words words(arguments + 1, arguments + count);
    std::ofstream(root / "tools.log", std::ios::app)
        << fmt::format("{} {}\n", program.filename().string(), fmt::join(words, " "));
    act(root, program.filename(), words);
    return 0;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
