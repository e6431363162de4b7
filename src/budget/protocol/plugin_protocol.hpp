// What the controller's plugin asks the daemon, over a socket that only its user can open.
#pragma once

#include "budget/pricing/max_cost.hpp"
#include "priority/standing.hpp"

#include <filesystem>
#include <variant>

namespace mortise::budget {

/// sbatch hands a job this variable even under --export=NONE.
inline constexpr std::string_view estimate_variable = "SLURM_MORTISE_ESTIMATE";

inline std::filesystem::path plugin_socket(const std::filesystem::path& state_folder) {
    return state_folder / "holds";
}

struct Submission {
    PricedJob priced;
    std::uint32_t owner = 0;
    std::vector<std::string> above; ///< the accounts above its own, the nearest first
    std::string estimate;           ///< if it is only to be priced, the name to keep that under
    std::int64_t begins = 0;
    std::uint32_t component = 0; ///< of a heterogeneous job
    bool is_new = true;          ///< or a waiting job as an update would leave it
};

/// A job that has its nodes, and is about to launch or to get more time.
struct Launch {
    std::uint32_t job = 0;
    std::int64_t submitted = 0;
    std::string project;
    std::vector<std::string> above;
    std::string user;
    std::string queue;
    std::string qos;
    Allocation allocation;
    std::uint64_t minutes = 0;
};

using Question = std::variant<Submission, Launch>;

struct Verdict {
    bool admitted = false;
    bool waits = false;     ///< for funds
    std::string message;    ///< for the user
    std::string commitment; ///< its id
    Standing standing;
    std::string excluded_nodes; ///< on which the job would draw on a spent pool
};

/// The job waits if any of its pools refuses.
Verdict verdict_without_daemon(const ShapeIndex& index, const PricedJob& priced);

/// Whether it draws on a pool that refuses.
bool can_be_refused(const ShapeIndex& index, const Launch& launch);

std::string encode(const Question& question);
std::string encode(const Verdict& verdict);
Question decode_question(std::string_view text);
Verdict decode_verdict(std::string_view text);

} // namespace mortise::budget
