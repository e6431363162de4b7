#include "pbs/slurm/errors.hpp"

#include "os/user.hpp"
#include "slurm/client/caught_log.hpp"
#include "slurm/client/controller.hpp"
#include "slurm/client/limits.hpp"
#include "slurm/compat/private_api.hpp"
#include "util/strings.hpp"

#include <unistd.h>

#include <cerrno>

namespace mortise::slurm {
namespace {

using pbs::Code;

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

/// Empty if the error is about no limit, or about one that the caller may not see.
std::string limit_met(int error, std::string_view reason, const pbs::Settings& job) {
    const Controller controller;
    const std::string queue = job.queue.value_or("");
    if (error == ESLURM_INVALID_TIME_LIMIT || error == ESLURM_INVALID_TASK_MEMORY) {
        const QueueSettings settings = settings_for(controller.queues(), queue);
        const auto [size, per_cpu] = settings.max_memory;
        if (error == ESLURM_INVALID_TIME_LIMIT && settings.max_minutes > 0)
            return fmt::format("queue {} has MaxTime={}", queue,
                               format_duration(std::chrono::minutes(settings.max_minutes)));
        return error == ESLURM_INVALID_TASK_MEMORY && size > 0
                   ? fmt::format("queue {} has MaxMemPer{}={}", queue, per_cpu ? "CPU" : "Node",
                                 format_size(size))
                   : "";
    }
    if (error != ESLURM_INVALID_NODE_COUNT && error != ESLURM_ACCOUNTING_POLICY)
        return "";
    const auto all = controller.queue_rules();
    const status::QueueRules* const rules = rules_for(all, queue);
    if (rules == nullptr)
        return "";
    if (error == ESLURM_INVALID_NODE_COUNT)
        return fmt::format("queue {} has MinNodes={} and MaxNodes={}", queue, rules->min_nodes,
                           rules->max_nodes == INFINITE ? "UNLIMITED"
                                                        : std::to_string(rules->max_nodes));
    const std::string_view word = reason.substr(0, reason.find(';'));
    const auto met =
        word.find(' ') != std::string_view::npos // a budget's refusal is a sentence
            ? std::nullopt
            : limit_behind(word, limits_on(user_name(getuid())),
                           {job.account.value_or(""), queue, job.qos.value_or(""), rules->qos});
    return met ? met->text : "";
}

} // namespace

void call_within_limits(const std::function<int()>& call, const pbs::Settings& job) {
    int error = 0;
    try {
        call_as_pbs(
            [&] {
                const int status = call();
                error = status > 0 ? status : errno;
                return status;
            },
            Code::over_limit);
    } catch (const pbs::Failure& failure) {
        if (const std::string limit = limit_met(error, failure.what(), job); !limit.empty())
            throw pbs::Failure(failure.code(), "{}: {}", failure.what(), limit);
        throw;
    }
}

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
