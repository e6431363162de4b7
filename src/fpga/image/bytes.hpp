// Reading part of a file that may lie about its own sizes, without holding it in memory.
#pragma once

#include "os/posix.hpp"

#include <bit>
#include <cstring>

namespace mortise::fpga {

inline constexpr std::uint64_t largest_image = 2ULL << 30U;

/// A stretch of an open file, which must outlive it. Reading past its end throws.
class Bytes {
public:
    /// Throws unless it is a regular file within the limit.
    explicit Bytes(const Descriptor& file);

    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] Bytes part(std::uint64_t offset, std::uint64_t length) const;
    [[nodiscard]] std::string text(std::uint64_t offset, std::size_t length) const;
    [[nodiscard]] bool starts_with(std::string_view magic) const;

    /// Passes the content on in pieces of a fixed size.
    void stream(const std::function<void(std::string_view)>& consume) const;

    template <typename Record>
    [[nodiscard]] Record at(std::uint64_t offset) const {
        static_assert(std::endian::native == std::endian::little, "every image format is");
        Record record{};
        std::memcpy(&record, text(offset, sizeof record).data(), sizeof record);
        return record;
    }

private:
    int file_;
    std::uint64_t start_ = 0;
    std::uint64_t size_ = 0;
};

/// Never waits, as opening a pipe would.
Descriptor open_for_reading(const std::filesystem::path& file);

/// SHA-256, in hex.
std::string digest_of(const Bytes& bytes);

} // namespace mortise::fpga
