// FPGA cards, as their drivers show them in sysfs.
#pragma once

#include "site/site.hpp"

#include <filesystem>

namespace mortise {

enum class Driver { dfl, intel_fpga, xrt };

struct Card {
    /// Its first file is the one that programs open. Its socket is left to `discover`.
    Fpga fpga;
    Driver driver = Driver::dfl;
    std::string programming_file; ///< whoever can write to this device file can load an image
    std::string local_cpus;
    std::optional<unsigned> numa_node;

    std::string loaded_id; ///< Intel's AFU id or AMD's xclbin uuid; empty if there is none
    bool shows_loaded_id = true;
    std::optional<unsigned> temperature; ///< in degrees Celsius
    bool has_errors = false;             ///< of the kind that a job can cause and a reset clears
    std::string fault;                   ///< why it is sick; empty if it is well
};

/// The cards of all three drivers, by PCI address. Device files are given without `root`.
std::vector<Card> read_cards(const std::filesystem::path& root);

} // namespace mortise
