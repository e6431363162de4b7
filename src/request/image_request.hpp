// What sbatch, salloc or srun learnt about --fpga-image, for the controller, which can neither
// read a user's file nor ask about nodes. A user can forge it, so it only chooses among nodes:
// the node checks the image again.
#pragma once

#include "site/site.hpp"
#include "util/error.hpp"

#include <functional>

namespace mortise {

/// Its name among a job's SPANK variables, and that of the option's value there.
inline constexpr const char* image_variable = "MORTISE_FPGA_REQUEST";
inline constexpr const char* image_source_variable = "MORTISE_FPGA_SOURCE";

/// The option's value with any file made absolute, in a job's environment. It reaches the job's
/// later steps, and its prefix gets it past --export=NONE. The components of a heterogeneous job
/// share one environment, so there it has a value for each, with tabs between.
inline constexpr const char* job_image_variable = "SLURM_MORTISE_FPGA_IMAGE";
/// The same for a step that names its own.
inline constexpr const char* step_image_variable = "SLURM_MORTISE_FPGA_STEP_IMAGE";

/// Adds a later component's image, which may be empty, to those of the earlier ones.
std::string with_component(std::string images, unsigned component, const std::string& image);
/// `component` is called only if there are several.
std::string image_of_component(std::string_view images, const std::function<unsigned()>& component);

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
    std::string label;                ///< the name or file, for messages
    std::string digest;               ///< tells it from other images
    std::vector<ImageTarget> targets; ///< none for a file that is yet to be built
    bool needs_dependency = false;    ///< which could build it
    std::vector<std::string> loaded_on;
    std::vector<SpareNode> spare; ///< blank ones first, and then the least recently used

    bool operator==(const ImageRequest&) const = default;
};

/// For a file that is not there, in a job without the dependency that `option` would give it.
Error missing_image(const ImageRequest& request, std::string_view option);

std::string encode(const ImageRequest& request);
ImageRequest decode_image_request(std::string_view text);

std::uint64_t now_in_milliseconds();

} // namespace mortise
