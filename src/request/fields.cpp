#include "request/fields.hpp"

#include <algorithm>
#include <charconv>

namespace mortise {

std::string value_as_text(std::uint64_t count) {
    return std::to_string(count);
}

std::string value_as_text(const std::string& text) {
    std::string escaped;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if ((byte < 0x80 && std::isalnum(byte) != 0) ||
            std::string_view("_-.,:[]()*&+").find(letter) != std::string_view::npos)
            escaped += letter;
        else
            escaped += fmt::format("%{:02X}", byte);
    }
    return escaped;
}

std::string value_as_text(const std::vector<Gres>& list) {
    return value_as_text(format_gres(list, ""));
}

std::string value_as_text(const ImageRequest& image) {
    std::vector<std::string> shells;
    shells.reserve(image.targets.size());
    for (const ImageTarget& target : image.targets)
        shells.push_back(fmt::format("{}/{}/{}", name_of(target.vendor),
                                     value_as_text(target.shell.interface_id),
                                     value_as_text(target.shell.platform)));
    return joined(shells, "/");
}

void read_value(std::string_view text, std::string& value) {
    constexpr int hexadecimal = 16;
    for (std::size_t at = 0; at < text.size(); ++at) {
        auto byte = static_cast<unsigned char>(text[at]);
        if (byte == '%') {
            const std::string_view digits = text.substr(at + 1, 2);
            if (std::from_chars(digits.begin(), digits.end(), byte, hexadecimal).ptr !=
                digits.begin() + 2)
                throw Error("{} has a broken escape", quote(text));
            at += 2;
        }
        value += static_cast<char>(byte);
    }
}

void read_value(std::string_view text, std::vector<Gres>& list) {
    std::string plain;
    read_value(text, plain);
    list = parse_gres(fmt::format("gres:{}", fmt::join(split(plain, ","), ",gres:")));
}

void read_value(std::string_view text, ImageRequest& image) {
    const auto next = [&] {
        const std::size_t end = std::min(text.find('/'), text.size());
        std::string part;
        read_value(text.substr(0, end), part);
        text.remove_prefix(std::min(end + 1, text.size()));
        return part;
    };
    while (!text.empty())
        image.targets.push_back({vendor_named(next()), {next(), next()}});
}

} // namespace mortise
