#include "pbs/slurm/errors.hpp"

#include "os/posix.hpp"
#include "slurm/compat/private_api.hpp"
#include "util/strings.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace mortise::slurm {
namespace {

using pbs::Code;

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

Code code_of(int error, std::string_view reason, Code otherwise) {
    switch (error) {
    case ESLURM_INVALID_JOB_ID:
        return Code::unknown_job;
    case ESLURM_ACCESS_DENIED:
    case ESLURM_INVALID_NICE:
    case ESLURM_JOB_MISSING_REQUIRED_PARTITION_GROUP:
    case ESLURM_RESERVATION_ACCESS:
    case ESLURM_USER_ID_MISSING:
        return Code::not_permitted;
    case ESLURM_DEFAULT_PARTITION_NOT_SET:
    case ESLURM_INVALID_PARTITION_NAME:
        return Code::unknown_queue;
    case ESLURM_PARTITION_NOT_AVAIL:
        return Code::queue_disabled;
    case ESLURM_INVALID_ACCOUNT:
        return Code::bad_account;
    case ESLURM_INVALID_QOS:
    case ESLURM_RESERVATION_INVALID:
        return Code::bad_value;
    case ESLURM_CIRCULAR_DEPENDENCY:
    case ESLURM_DEPENDENCY:
        return Code::bad_dependency;
    case ESLURM_ALREADY_DONE:
    case ESLURM_JOB_FINISHED:
    case ESLURM_JOB_NOT_PENDING:
    case ESLURM_JOB_NOT_RUNNING:
    case ESLURM_JOB_NOT_SUSPENDED:
    case ESLURM_JOB_PENDING:
    case ESLURM_JOB_SUSPENDED:
    case ESLURM_TRANSITION_STATE_NO_UPDATE:
        return Code::wrong_state;
    case ESLURM_NOT_SUPPORTED:
        return Code::unsupported;
    case EAGAIN: // MaxJobCount
    case too_many_jobs:
        return Code::queue_full;
    case ESLURM_ACCOUNTING_POLICY: // a client that sees user_limit tries again later
        return reason.find("Submit") != std::string_view::npos ? Code::user_limit
                                                               : Code::over_limit;
    default:
        return otherwise;
    }
}

bool was_unanswered(int error) {
    return error == SLURMCTLD_COMMUNICATIONS_SEND_ERROR ||
           error == SLURMCTLD_COMMUNICATIONS_RECEIVE_ERROR ||
           error == SLURMCTLD_COMMUNICATIONS_SHUTDOWN_ERROR ||
           error == SLURM_PROTOCOL_SOCKET_IMPL_TIMEOUT ||
           error == SLURM_PROTOCOL_SOCKET_ZERO_BYTES_SENT || error == ECONNRESET ||
           error == ENOTCONN || error == EPIPE;
}

} // namespace

void call_as_pbs(const std::function<int()>& call, Code otherwise) {
    const CaughtLog log;
    const int status = call();
    if (status == SLURM_SUCCESS)
        return;
    const int error = status > 0 ? status : errno;
    const std::string server = text_of(compat_conf()->cluster_name);
    if (was_unanswered(error))
        throw pbs::NoAnswer(Code::failed, "server {} does not answer: {}", server,
                            slurm_strerror(error));
    const std::string reason = log.text();
    if (error == SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR ||
        error == SLURM_PROTOCOL_AUTHENTICATION_ERROR || error == ESLURM_IN_STANDBY_MODE)
        throw pbs::Failure(Code::failed, "cannot connect to server {}: {}. Try again later", server,
                           slurm_strerror(error));
    if (error == ESLURM_PATHNAME_TOO_LONG) // Slurm says so of any text, not only of a path
        throw pbs::Failure(Code::bad_value,
                           "the script with its variables, or a name or path, is too long for "
                           "Slurm: keep data in a file of its own");
    const Code code = code_of(error, reason, otherwise);
    if (code == Code::unknown_job)
        throw pbs::Failure(code);
    throw pbs::Failure(code, "{}", reason.empty() ? slurm_strerror(error) : printable(reason));
}

} // namespace mortise::slurm
