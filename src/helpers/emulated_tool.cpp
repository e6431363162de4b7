// Stands in for fpgaconf, fpgainfo, aocl and xbutil on an emulated node, with the same arguments.
// It runs as ROOT/bin/NAME, works on the tree below ROOT, and notes each call in ROOT/tools.log.
#include "fpga/image/image.hpp"
#include "fpga/node/emulation.hpp"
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

std::string aocl_address(const fs::path& root, const std::string& device) {
    std::vector<Card> cards = read_cards(root);
    std::erase_if(cards, [](const Card& card) { return card.fpga.vendor != Vendor::intel; });
    return cards.at(std::stoul(device.substr(std::string_view("acl").size()))).fpga.pci;
}

void load(const fs::path& root, const std::string& pci, const fs::path& file, fpga::Format format) {
    const fpga::EmulatedCard card(root, pci);
    const fpga::Image image = fpga::read_image(fpga::Bytes(fpga::open_for_reading(file)));
    if (image.format != format || file.extension() != fpga::extension_of(format))
        throw Error("{} is not a {} file", file.string(), fpga::extension_of(format));
    const std::string fault = card.load_fault();
    if (fault == "load-fails")
        throw Error("partial reconfiguration failed");
    if (fault == "load-hangs")
        pause();
    if (fault != "load-does-nothing")
        card.set_loaded_id(image.id);
}

void act(const fs::path& root, const std::string& tool, const Words& words) {
    const std::string& verb = words.at(0);
    if (tool == "fpgaconf") {
        load(root, opae_address(words), words.back(), fpga::Format::gbs);
    } else if (tool == "aocl" && verb == "program") {
        load(root, aocl_address(root, words.at(1)), words.at(2), fpga::Format::aocx);
    } else if (tool == "xbutil" && verb == "program") {
        load(root, value_after(words, "-d"), value_after(words, "-u"), fpga::Format::xclbin);
    } else if (tool == "xbutil" && verb == "reset") {
        const fpga::EmulatedCard card(root, value_after(words, "-d"));
        card.clear_errors();
        card.set_loaded_id(std::string(32, '0'));
    } else if (tool == "fpgainfo" && verb == "errors" && std::ranges::count(words, "--clear") > 0) {
        fpga::EmulatedCard(root, opae_address(words)).clear_errors();
    } else {
        throw Error("{} {} is not emulated", tool, verb);
    }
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
