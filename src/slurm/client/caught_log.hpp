#pragma once

#include "os/posix.hpp"
#include "util/strings.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace mortise::slurm {

/// libslurm hands a plugin's reason for a refusal to nobody: it only logs it.
class CaughtLog {
public:
    CaughtLog() : terminal_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) {
        dup2(log_.number(), STDERR_FILENO);
    }
    ~CaughtLog() { dup2(terminal_.number(), STDERR_FILENO); }
    CaughtLog(const CaughtLog&) = delete;
    CaughtLog& operator=(const CaughtLog&) = delete;

    [[nodiscard]] std::string text() const {
        constexpr std::string_view mark = "error: ";
        const std::string log = log_.content();
        std::vector<std::string_view> lines = split(log, "\n");
        for (std::string_view& line : lines)
            if (const auto start = line.find(mark); start != std::string_view::npos)
                line.remove_prefix(start + mark.size());
        return joined(lines, "; ");
    }

private:
    MemoryFile log_;
    Descriptor terminal_;
};

} // namespace mortise::slurm
