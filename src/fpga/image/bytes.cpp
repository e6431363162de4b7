#include "fpga/image/bytes.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"
#include "util/units.hpp"

#include <fcntl.h>
#include <openssl/evp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

namespace mortise::fpga {

Bytes::Bytes(const Descriptor& file) : file_(file.number()) {
    struct stat status {};
    checked(fstat(file_, &status), "read it");
    size_ = static_cast<std::uint64_t>(status.st_size);
    if (!S_ISREG(status.st_mode))
        throw Error("it is not a regular file");
    if (size_ > largest_image)
        throw Error("its {} bytes are more than the limit of {}", size_,
                    format_size(largest_image >> 20U));
}

Bytes Bytes::part(std::uint64_t offset, std::uint64_t length) const {
    if (offset > size_ || length > size_ - offset)
        throw Error(
            "it is cut short: it has {} bytes, and needs {} more from byte {}; copy it again",
            size_, length, offset);
    Bytes inner = *this;
    inner.start_ += offset;
    inner.size_ = length;
    return inner;
}

std::string Bytes::text(std::uint64_t offset, std::size_t length) const {
    const auto position = static_cast<off_t>(part(offset, length).start_);
    std::string content(length, '\0');
    if (checked(static_cast<int>(pread(file_, content.data(), length, position)), "read it") !=
        static_cast<int>(length))
        throw Error("it shrank while it was being read");
    return content;
}

bool Bytes::starts_with(std::string_view magic) const {
    return size_ >= magic.size() && text(0, magic.size()) == magic;
}

void Bytes::stream(const std::function<void(std::string_view)>& consume) const {
    constexpr std::uint64_t piece = 1U << 20U;
    for (std::uint64_t offset = 0; offset < size_; offset += piece)
        consume(text(offset, std::min(piece, size_ - offset)));
}

Descriptor open_for_reading(const std::filesystem::path& file) {
    return Descriptor(
        checked(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), "open it"));
}

std::string digest_of(const Bytes& bytes) {
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                          EVP_MD_CTX_free);
    const auto require = [](int status) {
        if (status != 1)
            throw Error("OpenSSL cannot compute SHA-256");
    };
    require(context ? EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) : 0);
    bytes.stream([&](std::string_view piece) {
        require(EVP_DigestUpdate(context.get(), piece.data(), piece.size()));
    });
    std::string digest(32, '\0');
    require(EVP_DigestFinal_ex(context.get(), reinterpret_cast<unsigned char*>(digest.data()),
                               nullptr));
    return hex(digest);
}

} // namespace mortise::fpga
