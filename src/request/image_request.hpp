// What sbatch, salloc or srun learnt about --fpga-image, for the controller, which can neither
// read a user's file nor ask about nodes. A user can forge it, so it only chooses among nodes:
// the node checks the image again.
#pragma once

#include "site/site.hpp"

namespace mortise {

/// Its name among a job's SPANK variables.
inline constexpr const char* image_variable = "MORTISE_FPGA_REQUEST";

/// The option's value with any file made absolute, in a job's environment. It reaches the job's
/// later steps, and its prefix gets it past --export=NONE.
inline constexpr const char* job_image_variable = "SLURM_MORTISE_FPGA_IMAGE";

/// What one build of an image was compiled for.
struct ImageTarget {
    Vendor vendor = Vendor::intel;
    Shell shell;

    bool operator==(const ImageTarget&) const = default;
};

/// Empty if too little is known of the card's shell.
std::optional<bool> fits(const ImageTarget& target, const Fpga& card);

struct SpareNode {
    std::string name;
    std::uint64_t last_used = 0; ///< in milliseconds since 1970

    bool operator==(const SpareNode&) const = default;
};

struct ImageRequest {
    std::string label;  ///< the name or file, for messages
    std::string digest; ///< tells it from other images
    std::vector<ImageTarget> targets;
    std::vector<std::string> loaded_on;
    std::vector<SpareNode> spare; ///< blank ones first, and then the least recently used

    bool operator==(const ImageRequest&) const = default;
};

std::string encode(const ImageRequest& request);
ImageRequest decode_image_request(std::string_view text);

std::uint64_t now_in_milliseconds();

} // namespace mortise
