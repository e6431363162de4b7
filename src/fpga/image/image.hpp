// What an image file is, judged by its content wherever Mortise knows the format.
#pragma once

#include "fpga/image/bytes.hpp"
#include "request/image_request.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::fpga {

enum class Format { gbs, aocx, xclbin, executable, declared };

/// Of each format but the last.
inline constexpr std::array<std::string_view, 4> extensions{".gbs", ".aocx", ".xclbin", ".fpga"};

struct Image {
    Format format = Format::gbs;
    std::string extension; ///< by which its tool knows it
    ImageTarget target;
    std::string id;   ///< what a card reports once it is loaded; empty if the file does not say
    std::string name; ///< its author's, if it has one
    bool is_signed = false;
    std::vector<unsigned> sections; ///< the kinds in an .xclbin
    /// Why no job may load it, such as that it would rewrite the card's flash; empty if one may.
    std::string objection;
};

/// Throws if it is no image, or a damaged one. The errors speak of "it". Nothing is known of the
/// content of an image for one of the `kinds`, so that goes by the end of its `name`.
Image read_image(const Bytes& file, std::string_view name = "",
                 const std::vector<CardKind>& kinds = {});

/// The same, and also throws if there is an objection.
Image read_loadable_image(const Bytes& file, std::string_view name = "",
                          const std::vector<CardKind>& kinds = {});

/// Whether the name ends as some image's does.
bool has_image_extension(std::string_view name, const std::vector<CardKind>& kinds);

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
