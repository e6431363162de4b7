// What an image file is, judged by its content and never by its name.
#pragma once

#include "fpga/image/bytes.hpp"
#include "request/image_request.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::fpga {

enum class Format { gbs, aocx, xclbin };

/// ".gbs".
std::string extension_of(Format format);

struct Image {
    Format format = Format::gbs;
    ImageTarget target;
    std::string id;   ///< what a card reports once it is loaded: the AFU id or the xclbin uuid
    std::string name; ///< its author's, if it has one
    bool is_signed = false;
    std::vector<unsigned> sections; ///< the kinds in an .xclbin
    /// Why no job may load it, such as that it would rewrite the card's flash; empty if one may.
    std::string objection;
};

/// Throws if it is no image, or a damaged one. The errors speak of "it".
Image read_image(const Bytes& file);

/// The same, and also throws if there is an objection.
Image read_loadable_image(const Bytes& file);

/// Runs `work`, and puts the image's name before the text of its error.
template <typename Work>
auto about_image(std::string_view label, Work work) {
    try {
        return work();
    } catch (const Error& error) {
        throw Error("image \"{}\": {}", printable(label), error.what());
    }
}

} // namespace mortise::fpga
