#include "os/protection.hpp"

#include "os/posix.hpp"
#include "util/error.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace mortise {
namespace {

namespace fs = std::filesystem;

bool is_open_to_others(const struct stat& status) {
    if (status.st_uid != 0 && status.st_uid != geteuid())
        return true;
    // In a folder like /tmp, only its owner can replace a file.
    if (S_ISLNK(status.st_mode) || (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0))
        return false;
    return (status.st_mode & S_IWOTH) != 0 ||
           ((status.st_mode & S_IWGRP) != 0 && status.st_gid != 0 && status.st_gid != getegid());
}

} // namespace

void require_protected(const fs::path& file) {
    struct stat status {};
    checked(stat(file.c_str(), &status), "find " + file.string()); // so its links form no loop
    for (std::vector<fs::path> paths{file}; !paths.empty();) {
        const fs::path path = paths.back();
        paths.pop_back();
        fs::path place;
        for (const fs::path& part : path) {
            place /= part;
            checked(lstat(place.c_str(), &status), "find " + place.string());
            if (is_open_to_others(status))
                throw Error("ordinary users could change {}: let only root write to {}",
                            file.string(), place.string());
            if (S_ISLNK(status.st_mode))
                paths.push_back(fs::canonical(place.parent_path()) / fs::read_symlink(place));
        }
    }
}

} // namespace mortise
