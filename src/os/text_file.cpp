#include "os/text_file.hpp"

#include "util/error.hpp"

#include <array>
#include <fstream>

namespace mortise {

std::string read_file(const std::filesystem::path& file, std::size_t most_bytes) {
    std::ifstream stream(file, std::ios::binary);
    std::string content;
    std::array<char, 1U << 16U> chunk{};
    while (stream.read(chunk.data(), chunk.size()) || stream.gcount() > 0) {
        content.append(chunk.data(), static_cast<std::size_t>(stream.gcount()));
        if (content.size() > most_bytes)
            throw Error("{}: larger than the limit of {} bytes", file.string(), most_bytes);
    }
    if (!stream.eof())
        throw Error("{}: cannot be read: {}", file.string(),
                    std::generic_category().message(errno));
    return content;
}

void refuse_binary(std::string_view content, const std::filesystem::path& file) {
    if (content.find('\0') != std::string_view::npos)
        throw Error("{}: is binary or UTF-16: save it as UTF-8 text", file.string());
}

} // namespace mortise
