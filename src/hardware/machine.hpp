// What a machine has, read with hwloc from this machine, a captured tree or an XML file.
#pragma once

#include "hardware/cards.hpp"

#include <filesystem>

namespace mortise {

struct Source {
    std::filesystem::path root;     ///< stands for "/" when reading /sys and /proc
    std::filesystem::path topology; ///< hwloc XML, in place of the processors and PCI bus
    std::vector<CardKind> kinds;    ///< of card, beyond those that Mortise knows
};

struct Machine {
    std::string host;
    /// Slurm needs equal sockets and equal cores, so these are the smallest of each.
    Hardware hardware;
    unsigned cores = 0;      ///< in the whole machine
    unsigned threads = 0;    ///< in the whole machine
    std::vector<Card> cards; ///< `hardware.fpgas`, with their present state
    std::vector<std::string> warnings;
};

Machine discover(const Source& source);

} // namespace mortise
