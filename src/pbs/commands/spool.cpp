#include "pbs/commands/spool.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace mortise::pbs::commands {
namespace {

namespace fs = std::filesystem;

constexpr int for_appending = O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC;

/// The name is easy to guess, and the folder may be everybody's.
Descriptor open_hidden(const fs::path& path, bool is_first_run, mode_t mode) {
    if (is_first_run)
        unlink(path.c_str());
    Descriptor file(
        open(path.c_str(), for_appending | O_NOFOLLOW | (is_first_run ? O_EXCL : 0), mode));
    struct stat status {};
    const bool is_own = file && fstat(file.number(), &status) == 0 && S_ISREG(status.st_mode) &&
                        (is_first_run || (status.st_uid == getuid() && status.st_nlink == 1));
    return is_own ? std::move(file) : Descriptor();
}

} // namespace

Spool::Spool(const pbs::Job& job, pbs::Stream stream, const pbs::Server& server) {
    const pbs::Attributes attributes = job.attributes();
    const std::string usual = pbs::default_file_name(job, attributes, stream);
    targets_ = {pbs::output_file(job, attributes, stream, server),
                fs::path(job.submit_folder) / usual,
                fs::path(attributes.get(pbs::attribute::home)) / usual};
    const mode_t mode = attributes.contains(pbs::attribute::umask) ? 0666 : 0600;
    is_removed_ = pbs::is_removed(stream, attributes);
    std::error_code missing;
    if (pbs::is_kept(stream, attributes) || fs::is_other(targets_.front(), missing))
        file_ = Descriptor(
            open(targets_.front().c_str(), for_appending | (job.reruns == 0 ? O_TRUNC : 0), mode));
    for (const fs::path& path : pbs::spool_files(job, attributes, stream, server))
        if (!file_ && (file_ = open_hidden(path, job.reruns == 0, mode)))
            hidden_ = path;
    if (!file_)
        throw Error("cannot write {}, or anywhere else", quote(targets_.front().string()));
}

void Spool::remark(std::string_view text) const {
    dprintf(number(), "%s\n", std::string(text).c_str());
}

void Spool::move_to(const fs::path& target) const {
    const fs::path open_file = file_.path();
    const fs::path real_target = fs::weakly_canonical(target);
    std::error_code failure;
    if (fs::equivalent(hidden_, open_file, failure)) {
        fs::rename(hidden_, real_target, failure);
        if (!failure)
            return;
    }
    // It is on another file system, or the job has cleaned it away.
    const fs::path file_set = real_target.parent_path() / (hidden_.filename().string() + ".new");
    fs::remove(file_set);
    try {
        fs::copy_file(open_file, file_set);
        fs::rename(file_set, real_target);
    } catch (const fs::filesystem_error&) {
        fs::remove(file_set, failure);
        throw;
    }
    fs::remove(hidden_, failure);
}

void Spool::deliver(bool has_ended_well) const {
    if (std::error_code gone; has_ended_well && is_removed_) {
        if (const fs::path& file = hidden_.empty() ? targets_.front() : hidden_;
            fs::is_regular_file(file, gone))
            fs::remove(file, gone);
        return;
    }
    if (hidden_.empty())
        return;
    fsync(number()); // another host may read it as soon as it has its name
    for (const fs::path& target : targets_) {
        try {
            return move_to(target);
        } catch (const fs::filesystem_error& failure) {
            remark(fmt::format("=>> PBS: cannot deliver this to {}: {}", printable(target.string()),
                               failure.code().message()));
        }
    }
}

Spools::Spools(const pbs::Job& job, const pbs::Server& server) {
    const pbs::Attributes attributes = job.attributes();
    const pbs::Stream error = pbs::after_join(pbs::Stream::error, attributes);
    const pbs::Stream output = pbs::after_join(pbs::Stream::output, attributes);
    if (pbs::output_file(job, attributes, error, server).lexically_normal() !=
        pbs::output_file(job, attributes, output, server).lexically_normal())
        spools_.emplace_back(job, error, server);
    spools_.emplace_back(job, output, server);
}

void Spools::deliver(bool has_ended_well) const {
    for (const Spool& spool : spools_)
        spool.deliver(has_ended_well);
}

} // namespace mortise::pbs::commands
