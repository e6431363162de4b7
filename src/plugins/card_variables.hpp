// What gres/fpga and spank/fpga share.
#pragma once

#include <array>

namespace mortise::plugin {

inline constexpr const char* indices_variable = "FPGA_VISIBLE_DEVICES";
inline constexpr const char* addresses_variable = "FPGA_PCI_ADDRESSES";
inline constexpr const char* files_variable = "FPGA_DEVICE_FILES";
inline constexpr std::array card_variables{indices_variable, addresses_variable, files_variable};

/// In place of the addresses of a job that asked for cards, if Slurm has given it none.
inline constexpr const char* unchosen_cards = "unchosen";

} // namespace mortise::plugin

/// Exported by gres/fpga in slurmstepd: the addresses of the step's cards, as Slurm allocated them.
/// Root asks this, because a job can put anything in its own environment.
extern "C" const char* mortise_cards_of_step();
