// FPGA cards, as their drivers show them in sysfs.
#pragma once

#include "site/site.hpp"

#include <filesystem>

namespace mortise {

enum class Driver { dfl, intel_fpga, xrt, declared };

struct Card {
    /// Its first file is the one that programs open. Its socket is left to `discover`.
    Fpga fpga;
    Driver driver = Driver::dfl;
    std::string programming_file; ///< whoever can write to this device file can load an image
    /// Its further FPGAs, which are loaded and reset with the first: a U30 has one.
    std::vector<std::string> twins;
    /// Device files that come and go with what is loaded or bound. slurmd dies without its files.
    std::vector<std::string> passing_files;
    unsigned index = 0; ///< among the cards of its type
    std::string local_cpus;
    std::optional<unsigned> numa_node;

    std::string loaded_id; ///< Intel's AFU id or AMD's xclbin uuid; empty if there is none
    bool shows_loaded_id = true;
    std::optional<unsigned> temperature; ///< in degrees Celsius
    bool has_errors = false;             ///< of the kind that a job can cause and a reset clears
    std::string fault;                   ///< why it is sick; empty if it is well

    [[nodiscard]] bool is_blank() const { return shows_loaded_id && loaded_id.empty(); }
    [[nodiscard]] std::vector<std::string> addresses() const;
};

/// The cards of the three drivers and of the `kinds`, by PCI address. Device files are given
/// without `root`. The state of a declared card is left to its kind's health command.
std::vector<Card> read_cards(const std::filesystem::path& root,
                             const std::vector<CardKind>& kinds = {});

} // namespace mortise
