#pragma once

#include <string>

namespace mortise {

/// A node with cards has this feature, which lets a job prefer that one node. Unlike a feature for
/// each loaded image, it cannot vanish under a waiting job.
inline std::string feature_of_node(const std::string& node) {
    return "mortise_" + node;
}

} // namespace mortise
