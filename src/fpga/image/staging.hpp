// Private copies of images, so that the bytes that were checked are the bytes that are used.
#pragma once

#include "fpga/image/bytes.hpp"

#include <sys/types.h>

#include <vector>

namespace mortise::fpga {

struct User {
    uid_t uid = 0;
    gid_t gid = 0;
    std::vector<gid_t> groups;
};

/// The vendors' tools go by its extension.
class StagedFile : public TemporaryFile {
public:
    explicit StagedFile(const std::filesystem::path& folder) : TemporaryFile(folder / ".staged-") {}

    void append(std::string_view bytes) const { write_all(descriptor().number(), bytes); }
    /// Fills it from a file that a process with only the user's rights opens and reads.
    void copy_as(const User& user, const std::filesystem::path& source,
                 std::chrono::seconds patience, const std::function<bool()>& gives_up) const;

    [[nodiscard]] Bytes bytes() const { return Bytes(descriptor()); }
};

} // namespace mortise::fpga
