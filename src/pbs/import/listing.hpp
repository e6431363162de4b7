// What a PBS Pro server says of itself, in `qmgr -c "print server"` and `pbsnodes -av`.
#pragma once

#include "slurmconf/conf_file.hpp"

namespace mortise::pbs {

/// The server, or one of its queues, resources or vnodes.
struct Listed {
    std::string name;
    slurmconf::Place place;
    slurmconf::ConfLine attributes; ///< a list that qmgr builds with += is one, with commas
};

struct Listing {
    Listed server;
    std::vector<Listed> queues;
    std::vector<Listed> resources;
    std::vector<Listed> vnodes;
};

/// Either output may be in any of the files. Other lines, such as a shell's prompt, are passed
/// over.
Listing read_listing(const std::vector<std::filesystem::path>& files);

} // namespace mortise::pbs
