// A node's GPUs and cards, from its Gres in slurm.conf and its lines in gres.conf.
#pragma once

#include "site/site.hpp"
#include "slurmconf/import_notes.hpp"

#include <unordered_map>

namespace mortise::slurmconf {

/// One entry of a node's Gres.
struct Declared {
    std::string text;
    std::string name;
    std::string type;
    std::uint64_t count = 1;
    std::set<unsigned> sockets; ///< which only slurmctld's own account of a node has
};

std::vector<Declared> declared_in(const ConfLine& node, unsigned sockets);
/// Of "/dev/nvidia[0-1,3],/dev/other".
std::vector<std::string> files_in(const Setting& setting);
/// Those that a Cores= in gres.conf touches.
std::set<unsigned> sockets_in(const Setting& cores, const Hardware& hardware);
/// What is wrong with one that goes past the last core, as Slurm once wanted. Otherwise empty.
std::string thread_ids_in(const Setting& cores, const Hardware& hardware);
inline constexpr const char* name_cores_instead =
    "write Cores= with the logical numbers of cores that `lstopo -l` shows";

class SlurmDevices {
public:
    SlurmDevices(const std::vector<ConfLine>& gres_conf, ImportNotes& notes);

    /// `gres` is like "gpu:k40:2,mps:200", or with sockets as slurmctld adds them: "gpu:2(S:0-1)".
    void add_to(Hardware& hardware, const std::string& node, const Setting& gres) const;

private:
    ImportNotes* notes_;
    std::vector<const ConfLine*> for_all_;
    std::unordered_map<std::string, std::vector<const ConfLine*>> by_node_;
};

} // namespace mortise::slurmconf
