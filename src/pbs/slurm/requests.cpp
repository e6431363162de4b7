#include "pbs/slurm/requests.hpp"

#include "pbs/slurm/errors.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/job_fields.hpp"
#include "util/arithmetic.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>

namespace mortise::slurm {
namespace {

std::uint16_t mail_type(std::string_view points) {
    const auto has = [&](char point) { return points.find(point) != std::string_view::npos; };
    return static_cast<std::uint16_t>((has('a') || has('f') ? MAIL_JOB_FAIL : 0) |
                                      (has('b') ? MAIL_JOB_BEGIN : 0) |
                                      (has('e') ? MAIL_JOB_END : 0));
}

/// A job_desc_msg_t, with the texts that it points to.
class Description {
public:
    Description() { slurm_init_job_desc_msg(&job); }
    Description(const Description&) = delete;
    Description& operator=(const Description&) = delete;

    char* keep(std::string text) { return texts_.emplace_back(std::move(text)).data(); }

    void set_list(char**& field, std::uint32_t& size, const pbs::Words& words) {
        std::vector<char*>& list = lists_.emplace_back();
        for (const std::string& word : words)
            list.push_back(keep(word));
        size = static_cast<std::uint32_t>(list.size());
        list.push_back(nullptr);
        field = list.data();
    }

    void set(const pbs::Settings& settings) {
        for (const auto& [field, text] :
             {std::pair(&job.name, &settings.name), std::pair(&job.partition, &settings.queue),
              std::pair(&job.account, &settings.account), std::pair(&job.qos, &settings.qos),
              std::pair(&job.reservation, &settings.reservation),
              std::pair(&job.dependency, &settings.dependency),
              std::pair(&job.comment, &settings.comment),
              std::pair(&job.mail_user, &settings.mail_users),
              std::pair(&job.array_inx, &settings.array),
              std::pair(&job.licenses, &settings.licenses)})
            if (*text)
                *field = keep(**text);
        if (settings.mail_points)
            job.mail_type = mail_type(*settings.mail_points);
        if (settings.start_time)
            job.begin_time = *settings.start_time;
        if (settings.time_limit)
            job.time_limit = static_cast<std::uint32_t>(settings.time_limit->count());
        if (settings.priority)
            job.nice = NICE_OFFSET - static_cast<std::uint32_t>(*settings.priority);
        if (settings.rerunnable)
            job.requeue = *settings.rerunnable ? 1 : 0;
        if (settings.fault_tolerant)
            job.kill_on_node_fail = 0;
        if (settings.hold)
            job.priority = *settings.hold == pbs::Hold::none ? INFINITE : 0;
    }

    /// In an update an empty text clears a field, whereas a new job must not have one.
    void set(const Request& request, bool is_new) {
        const auto text = [&](const std::string& value) {
            return is_new && value.empty() ? nullptr : keep(value);
        };
        job.features = text(request.constraint);
        job.req_nodes = text(request.required_nodes);
        job.tres_per_node = text(format_gres(request.gres_per_node, gres_prefix));
        job.tres_per_task = text(format_gres(request.gres_per_task, gres_prefix));
        if (request.min_nodes > 0)
            job.min_nodes = job.max_nodes = static_cast<std::uint32_t>(request.min_nodes);
        if (request.tasks_per_node > 0)
            job.ntasks_per_node = static_cast<std::uint16_t>(request.tasks_per_node);
        job.num_tasks = static_cast<std::uint32_t>(request.tasks);
        job.cpus_per_task = static_cast<std::uint16_t>(request.cpus_per_task);
        job.pn_min_cpus =
            static_cast<std::uint16_t>(std::max(request.min_cpus_per_node, request.cpus_per_task));
        job.min_cpus = static_cast<std::uint32_t>(
            std::max(request.tasks * request.cpus_per_task, request.min_nodes * job.pn_min_cpus));
        if (request.memory_per_cpu > 0)
            job.pn_min_memory = request.memory_per_cpu | MEM_PER_CPU;
        else if (request.memory_per_node > 0 || request.all_memory)
            job.pn_min_memory = request.memory_per_node;
    }

    job_desc_msg_t job{};

private:
    std::deque<std::string> texts_;
    std::deque<std::vector<char*>> lists_;
};

void describe_new(const Submission& submission, const Request& request, Description& description) {
    description.set(submission.settings);
    description.set(request, true);
    job_desc_msg_t& job = description.job;
    job.user_id = getuid();
    job.group_id = getgid();
    job.bitflags |= JOB_NTASKS_SET | JOB_CPUS_SET | KILL_INV_DEP;
    if (!request.whole_nodes.empty())
        job.shared = JOB_SHARED_NONE;
    job.script = description.keep(submission.script);
    job.work_dir = description.keep(submission.folder);
    job.std_in = job.std_out = job.std_err = description.keep("/dev/null");
    description.set_list(job.argv, job.argc, {submission.command});

    pbs::Words variables;
    for (const auto& [name, value] : submission.environment)
        variables.push_back(fmt::format("{}={}", name, value));
    description.set_list(job.environment, job.env_size, variables);

    pbs::Words options;
    if (request.blocks > 0)
        options.push_back(fmt::format("{}={}", blocks_option, request.blocks));
    if (!submission.image_request.empty() &&
        devices_in(request.gres_per_node, "fpga") + devices_in(request.gres_per_task, "fpga") > 0)
        options.insert(options.end(),
                       {fmt::format("{}={}", image_variable, submission.image_request),
                        fmt::format("{}={}", image_source_variable,
                                    submission.environment.at(job_image_variable))});
    description.set_list(job.spank_job_env, job.spank_job_env_size, options);
}

/// For calls that answer for each member of an array. One that has ended is no fault.
void call_for_members(const std::function<int(job_array_resp_msg_t**)>& call) {
    call_as_pbs([&] {
        job_array_resp_msg_t* raw = nullptr;
        const int status = call(&raw);
        const Owned<job_array_resp_msg_t, slurm_free_job_array_resp> reply(raw);
        if (status == SLURM_SUCCESS && reply)
            for (const std::uint32_t error : std::span(reply->error_code, reply->job_array_count))
                if (error != SLURM_SUCCESS && error != ESLURM_JOB_FINISHED)
                    return static_cast<int>(error);
        return status;
    });
}

} // namespace

Receipt submit(const Submission& submission) {
    std::deque<Description> parts;
    for (const Request& request : submission.requests)
        describe_new(submission, request, parts.emplace_back());
    submit_response_msg_t* raw = nullptr;
    call_within_limits(
        [&] {
            if (parts.size() == 1)
                return slurm_submit_batch_job(&parts.front().job, &raw);
            auto* list = slurm_list_create(nullptr);
            const Owned<std::remove_pointer_t<decltype(list)>, slurm_list_destroy> owner(list);
            for (Description& part : parts)
                slurm_list_append(list, &part.job);
            return slurm_submit_batch_het_job(list, &raw);
        },
        submission.settings);
    const Owned<submit_response_msg_t, slurm_free_submit_response_response_msg> reply(raw);
    return {job_id_of(*reply), text_of(reply->job_submit_user_msg)};
}

void update(const std::string& job, const pbs::Settings& settings,
            const std::optional<Request>& request) {
    Description changes;
    changes.job.job_id_str = changes.keep(job);
    changes.set(settings);
    if (request)
        changes.set(*request, false);
    if (settings.hold && *settings.hold != pbs::Hold::none)
        changes.job.alloc_sid =
            *settings.hold == pbs::Hold::user ? ALLOC_SID_USER_HOLD : ALLOC_SID_ADMIN_HOLD;
    call_for_members([&](auto** reply) { return slurm_update_job2(&changes.job, reply); });
}

void cancel(const std::string& job) {
    call_as_pbs([&] { return slurm_kill_job2(job.c_str(), SIGKILL, 0, nullptr); });
}

void send_signal(const std::string& job, int number) {
    call_as_pbs([&] {
        return slurm_kill_job2(job.c_str(), static_cast<std::uint16_t>(number), KILL_FULL_JOB,
                               nullptr);
    });
}

void suspend(const std::string& job) {
    call_for_members([&](auto** reply) { return slurm_suspend2(std::string(job).data(), reply); });
}

void resume(const std::string& job) {
    call_for_members([&](auto** reply) { return slurm_resume2(std::string(job).data(), reply); });
}

void requeue(const std::string& job) {
    call_for_members(
        [&](auto** reply) { return slurm_requeue2(std::string(job).data(), 0, reply); });
}

void complete(std::uint32_t job, int exit_code) {
    call_as_pbs(
        [&] { return complete_job(job, static_cast<std::uint32_t>(W_EXITCODE(exit_code, 0))); });
}

} // namespace mortise::slurm
