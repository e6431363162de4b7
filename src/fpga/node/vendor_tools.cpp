#include "fpga/node/vendor_tools.hpp"

#include "fpga/image/formats.hpp"
#include "fpga/image/staging.hpp"
#include "os/process.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <fstream>

namespace mortise::fpga {
namespace {

namespace fs = std::filesystem;

constexpr unsigned long dfl_port_reset = 0xB640;
constexpr unsigned long intel_fpga_port_reset = 0xB540;

/// OPAE's tools take an address in four parts.
std::vector<std::string> opae_command(std::vector<std::string> words, const Card& card) {
    const auto parts = split(card.fpga.pci, ":.");
    std::size_t part = 0;
    for (const char* option : {"-S", "-B", "-D", "-F"})
        words.insert(words.end(), {option, fmt::format("0x{}", parts.at(part++))});
    return words;
}

std::string last_line_of(const fs::path& file) {
    std::ifstream stream(file);
    std::string last = "it printed nothing";
    for (std::string line; std::getline(stream, line);)
        if (!trim(line).empty())
            last = printable(trim(line).substr(0, 200));
    return last;
}

} // namespace

std::string VendorTools::find(std::initializer_list<const char*> names) const {
    for (const char* name : names)
        for (const std::string_view folder : split(settings_.tools, ":"))
            if (const fs::path program = fs::path(folder) / name;
                access(program.c_str(), X_OK) == 0)
                return program;
    throw Error("this node has no {} in {}: ask an administrator to install it",
                fmt::join(names, " or "), settings_.tools);
}

void VendorTools::run(const Card& card, std::vector<std::string> command) const {
    const std::string tool = fs::path(command.front()).filename();
    const fs::path output = fs::path(settings_.spool) / (card.fpga.pci + ".out");
    const pid_t child =
        spawn({std::move(command), {{"PATH", settings_.tools + ":/usr/bin:/bin"}}, output});
    const auto status = wait_for_child(child, settings_.load_timeout);
    if (!status)
        throw Error("{} hung on card {}, and was stopped after {} s", tool, card.fpga.pci,
                    settings_.load_timeout.count());
    if (*status != 0)
        throw Error("{} failed on card {} with status {}: {}", tool, card.fpga.pci, *status,
                    last_line_of(output));
}

void VendorTools::load(const Card& card, const fs::path& file, Format format,
                       bool is_only_card) const {
    const auto configure = [&](const fs::path& gbs) {
        std::vector<std::string> command = opae_command({find({"fpgaconf"})}, card);
        command.push_back(gbs);
        run(card, command);
    };
    if (format == Format::xclbin) {
        run(card, {find({"xrt-smi", "xbutil"}), "program", "-d", card.fpga.pci, "-u", file});
    } else if (format == Format::gbs) {
        configure(file);
    } else if (is_only_card) {
        run(card, {find({"aocl"}), "program", "acl0", file});
    } else {
        // aocl numbers cards in its own way, and a wrong guess would program another job's.
        // It only hands the .gbs inside to OPAE, which takes an address.
        StagedFile gbs(settings_.spool);
        unpack_aocx(Bytes(open_for_reading(file)),
                    [&](std::string_view piece) { gbs.append(piece); });
        gbs.add_extension(extension_of(Format::gbs));
        configure(gbs.path());
    }
}

void VendorTools::reset(const Card& card) const {
    if (card.driver == Driver::xrt) {
        run(card, {find({"xrt-smi", "xbutil"}), "reset", "-d", card.fpga.pci, "--force"});
        return;
    }
    const fs::path file = settings_.root / fs::path(card.fpga.files.front()).relative_path();
    const Descriptor port(checked(open(file.c_str(), O_RDWR | O_CLOEXEC), "open " + file.string()));
    const int status =
        ioctl(port.number(), card.driver == Driver::dfl ? dfl_port_reset : intel_fpga_port_reset);
    if (errno != ENOTTY) // which only an emulated port answers
        checked(status, "reset " + file.string());
    if (card.has_errors)
        run(card, opae_command({find({"fpgainfo"}), "errors", "all", "--clear"}, card));
}

} // namespace mortise::fpga
