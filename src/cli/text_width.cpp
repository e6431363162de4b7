#include "cli/text_width.hpp"

#include <utf8proc.h>

namespace mortise::cli {
namespace {

struct Extent {
    std::size_t bytes = 0;
    std::size_t columns = 0;
};

/// A terminal shows a byte that is not UTF-8 as one replacement character.
Extent first_character_of(std::string_view text) {
    utf8proc_int32_t character = 0;
    const auto bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                        std::ssize(text), &character);
    return bytes < 0 ? Extent{1, 1}
                     : Extent{static_cast<std::size_t>(bytes),
                              static_cast<std::size_t>(utf8proc_charwidth(character))};
}

Extent extent_within(std::string_view text, std::size_t width) {
    Extent whole;
    while (whole.bytes < text.size()) {
        const Extent next = first_character_of(text.substr(whole.bytes));
        if (whole.columns + next.columns > width)
            break;
        whole = {whole.bytes + next.bytes, whole.columns + next.columns};
    }
    return whole;
}

} // namespace

std::size_t width_of(std::string_view text) {
    return extent_within(text, std::string_view::npos).columns;
}

std::string_view cut_to_width(std::string_view text, std::size_t width) {
    return text.substr(0, extent_within(text, width).bytes);
}

} // namespace mortise::cli
