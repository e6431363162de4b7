#include "fpga/image/staging.hpp"

#include "os/process.hpp"
#include "util/error.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mortise::fpga {
namespace {

/// Runs in a child of a threaded process, and so makes system calls only. Returns an errno.
int copy_with_rights_of(const User& user, const char* source, int target) {
    if (geteuid() == 0 && (setgroups(user.groups.size(), user.groups.data()) != 0 ||
                           setgid(user.gid) != 0 || setuid(user.uid) != 0))
        return errno;
    prctl(PR_SET_DUMPABLE, 0); // or the user could take the open copy from this process
    const int file = open(source, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status {};
    if (file < 0 || fstat(file, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return EMEDIUMTYPE;
    if (static_cast<std::uint64_t>(status.st_size) > largest_image)
        return EFBIG;
    for (auto left = static_cast<std::size_t>(status.st_size); left > 0;) {
        const ssize_t sent = sendfile(target, file, nullptr, left);
        if (sent <= 0)
            return sent < 0 ? errno : ENODATA;
        left -= static_cast<std::size_t>(sent);
    }
    return 0;
}

} // namespace

void StagedFile::copy_as(const User& user, const std::filesystem::path& source,
                         std::chrono::seconds patience,
                         const std::function<bool()>& gives_up) const {
    const pid_t child = checked(fork(), "copy it");
    if (child == 0)
        _exit(copy_with_rights_of(user, source.c_str(), descriptor().number()));
    const auto status = wait_for_child(child, patience, gives_up);
    if (!status)
        throw Error("it could not be read within {} s", patience.count());
    if (*status != 0)
        throw Error("cannot copy it on this node, as user {}: {}", user.uid,
                    *status == EMEDIUMTYPE ? "it is not a regular file"
                                           : std::generic_category().message(*status));
}

} // namespace mortise::fpga
