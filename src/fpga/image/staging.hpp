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

/// A file that only this process's user can touch, and that goes when this object does.
class StagedFile {
public:
    explicit StagedFile(const std::filesystem::path& folder);
    ~StagedFile();
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;

    void append(std::string_view bytes) const;
    /// Fills it from a file that a process with only the user's rights opens and reads.
    void copy_as(const User& user, const std::filesystem::path& source,
                 std::chrono::seconds patience, const std::function<bool()>& gives_up) const;
    /// The vendors' tools go by the extension.
    void add_extension(const std::string& extension);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] Bytes bytes() const { return Bytes(file_); }

private:
    std::filesystem::path path_;
    Descriptor file_;
};

} // namespace mortise::fpga
