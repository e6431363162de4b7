#pragma once

#include "util/error.hpp"

namespace mortise::fpga {

/// A card or its tool went wrong. Its text is public, so it tells nothing of the image.
struct CardFailure : Error {
    using Error::Error;

    bool may_be_the_image = false;
    bool hung = false;
    std::string digest;        ///< of the image that was being loaded
    bool is_first_use = false; ///< the job has not run on the card yet
};

} // namespace mortise::fpga
