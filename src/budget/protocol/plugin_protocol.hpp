// What the controller's plugin asks the daemon, over a socket that only its user can open.
#pragma once

#include "budget/pricing/max_cost.hpp"
#include "priority/ranker.hpp"
#include "request/request_fields.hpp"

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
    std::string estimate; ///< if it is only to be priced, the name to keep that under
};

/// From `scontrol update`. What is absent stays as it is.
struct PricedUpdate {
    std::string job;        ///< "12", "12_3", "12_[1-5]" or "12+1"
    std::string commitment; ///< from the job's record
    std::uint32_t caller = 0;
    bool by_operator = false;
    std::optional<std::string> project;
    std::optional<std::string> qos;
    std::optional<std::uint64_t> minutes;
    std::optional<std::int64_t> end;
    std::uint64_t cpus = 0;
    RequestEdit edit;

    [[nodiscard]] PricedJob applied_to(PricedJob priced) const;
    bool operator==(const PricedUpdate&) const = default;
};

using Question = std::variant<Submission, PricedUpdate>;

struct Verdict {
    bool admitted = false;
    std::string message;    ///< for the user
    std::string commitment; ///< its id
    Standing standing;
    std::string excluded_nodes; ///< on which the job would draw on a spent pool
};

std::string encode(const Question& question);
std::string encode(const Verdict& verdict);
Question decode_question(std::string_view text);
Verdict decode_verdict(std::string_view text);

} // namespace mortise::budget
