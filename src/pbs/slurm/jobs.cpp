#include "pbs/slurm/jobs.hpp"

#include "os/posix.hpp"
#include "os/user.hpp"
#include "pbs/slurm/errors.hpp"
#include "slurm/client/holdings.hpp"
#include "slurm/client/replies.hpp"
#include "slurm/common/request_fields.hpp"
#include "util/arithmetic.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <unordered_map>

namespace mortise::slurm {
namespace {

std::uint32_t base_state(const job_info_t& job) {
    return job.job_state & JOB_STATE_BASE;
}

char hold_on(const job_info_t& job) {
    if (job.priority != 0 || base_state(job) > JOB_SUSPENDED)
        return 'n';
    return job.state_reason == WAIT_HELD_USER ? 'u' : 's';
}

char state_of(const job_info_t& job, std::time_t now) {
    if ((job.job_state & JOB_COMPLETING) != 0)
        return 'E';
    if (base_state(job) != JOB_PENDING)
        return base_state(job) == JOB_RUNNING ? 'R' : base_state(job) == JOB_SUSPENDED ? 'S' : 'C';
    if (job.priority == 0 || !text_of(job.dependency).empty())
        return 'H';
    // Slurm delays a requeued job by the same means as -a.
    return job.eligible_time > now && job.restart_cnt == 0 ? 'W' : 'Q';
}

int exit_status_in(const job_info_t& job) {
    const auto status = static_cast<int>(job.exit_code);
    if (base_state(job) == JOB_TIMEOUT || base_state(job) == JOB_DEADLINE)
        return pbs::exit_out_of_time;
    if (base_state(job) == JOB_OOM)
        return pbs::exit_out_of_memory;
    if (base_state(job) == JOB_COMPLETE)
        return 0;
    if (base_state(job) != JOB_FAILED && base_state(job) != JOB_CANCELLED)
        return -1;
    if (job.exit_code != NO_VAL && WIFSIGNALED(status))
        return pbs::exit_by_signal + WTERMSIG(status);
    return base_state(job) == JOB_CANCELLED ? pbs::exit_by_signal + SIGTERM
                                            : std::max(1, WEXITSTATUS(status));
}

std::chrono::seconds time_run(const job_info_t& job, std::time_t now) {
    if (base_state(job) == JOB_SUSPENDED)
        return std::chrono::seconds(job.pre_sus_time);
    const std::time_t end = base_state(job) == JOB_RUNNING ? now : job.end_time;
    return std::chrono::seconds(
        std::max<std::time_t>(0, job.suspend_time != 0 ? end - job.suspend_time + job.pre_sus_time
                                                       : end - job.start_time));
}

std::vector<std::uint32_t> waiting_members_of(const job_info_t& job) {
    std::vector<std::uint32_t> members;
    for (const std::size_t bit : bits_in(static_cast<bitstr_t*>(job.array_bitmap)))
        members.push_back(static_cast<std::uint32_t>(bit));
    return members;
}

Mebibytes memory_of(const job_info_t& job) {
    if (job.pn_min_memory == NO_VAL64)
        return 0;
    return (job.pn_min_memory & ~MEM_PER_CPU) *
           ((job.pn_min_memory & MEM_PER_CPU) != 0 ? job.num_cpus : job.num_nodes);
}

std::string path_from(decltype(&slurm_get_job_stdout) getter, const job_info_t& job) {
    std::array<char, PATH_MAX> path{};
    if (job.batch_flag != 0)
        getter(path.data(), path.size(), const_cast<job_info_t*>(&job));
    return path.data();
}

class Reader {
public:
    explicit Reader(Detail detail) : detail_(detail) {}

    /// The components of a heterogeneous job become one.
    std::vector<pbs::Job> read(const std::function<int(job_info_msg_t**, std::uint16_t)>& load) {
        job_info_msg_t* raw = nullptr;
        call_as_pbs([&] {
            return load(&raw, detail_ == Detail::full ? SHOW_ALL | SHOW_DETAIL : SHOW_ALL);
        });
        const JobList reply(raw);
        std::vector<pbs::Job> jobs;
        jobs.reserve(reply->record_count);
        std::map<std::uint32_t, std::size_t> leaders;
        std::map<std::uint32_t, const job_info_t*> components;
        for (const job_info_t& job : records(reply)) {
            if (job.het_job_id != 0 && job.het_job_offset != 0) {
                components[job_id_of(job)] = &job;
                continue;
            }
            if (job.het_job_id != 0)
                leaders[job.het_job_id] = jobs.size();
            add_allocation(job, jobs.emplace_back(describe(job)));
        }
        for (const auto& [id, job] : components)
            if (leaders.contains(job->het_job_id))
                add_allocation(*job, jobs[leaders[job->het_job_id]]);
        return jobs;
    }

private:
    pbs::Job describe(const job_info_t& record) {
        pbs::Job job;
        job.slurm_id = job_id_of(record);
        job.id = {record.array_job_id != 0 ? record.array_job_id : job.slurm_id,
                  record.array_job_id != 0};
        if (job.id.is_array && record.array_task_id != NO_VAL)
            job.id.index = record.array_task_id;
        job.waiting_members = waiting_members_of(record);
        job.state = state_of(record, now_);
        job.hold = hold_on(record);
        job.rerunnable = record.batch_flag != 0 && record.requeue != 0;
        job.will_rerun = base_state(record) == JOB_PENDING || (record.job_state & JOB_REQUEUE) != 0;
        job.reruns = record.restart_cnt;
        job.name = text_of(record.name);
        job.uid = record.user_id;
        if (!users_.contains(job.uid))
            users_[job.uid] = user_name(job.uid);
        job.user = users_[job.uid];
        job.queue = text_of(record.partition);
        job.account = text_of(record.account);
        job.submit_host = text_of(record.alloc_node);
        job.submit_folder = text_of(record.work_dir);
        job.dependency = text_of(record.dependency);
        job.command = text_of(record.command);
        job.comment = text_of(record.comment);
        job.time_limit = std::chrono::minutes(given(record.time_limit));
        job.nodes = job.cpus = 0;
        add_history(record, job);
        if (detail_ == Detail::full && !pbs::is_from_qsub(job.command)) {
            job.slurm_output = path_from(slurm_get_job_stdout, record);
            job.slurm_error = path_from(slurm_get_job_stderr, record);
        }
        return job;
    }

    void add_history(const job_info_t& record, pbs::Job& job) const {
        job.submitted = record.submit_time;
        job.eligible = record.eligible_time;
        if (base_state(record) == JOB_PENDING) {
            if (record.state_reason != WAIT_NO_REASON)
                job.reason = record.state_desc != nullptr ? record.state_desc : reason_of(record);
        } else if (!text_of(record.nodes).empty()) {
            job.started = record.start_time;
            job.elapsed = time_run(record, now_);
        }
        if (base_state(record) > JOB_SUSPENDED) {
            job.ended = record.end_time;
            job.exit_status = exit_status_in(record);
        }
    }

    void add_allocation(const job_info_t& record, pbs::Job& job) {
        job.nodes += given(record.num_nodes);
        job.cpus += given(record.num_cpus);
        job.memory += memory_of(record);
        if (detail_ == Detail::brief || job.started == 0)
            return;
        const std::vector<std::string> names = expand_hosts(text_of(record.nodes));
        // Slurm lists the cores of all of a job's nodes in one row.
        const bool is_spread = names.size() > 1 && base_state(record) <= JOB_SUSPENDED;
        const std::vector<status::Holding> holdings = holdings_of(
            record, [&](const std::string& node) { return is_spread ? size_of(node).cores : 0; });
        for (std::size_t at = 0; at < names.size(); ++at) {
            pbs::Host host{names[at], record.het_job_id != 0 ? record.het_job_offset : 0,
                           divide_up(record.num_cpus, names.size())};
            if (at < holdings.size())
                host.gpus = holdings[at].gpus;
            if (at < holdings.size() && is_spread)
                host.cpus = holdings[at].cores.size() * size_of(host.name).cpus_per_core;
            job.hosts.push_back(std::move(host));
        }
    }

    struct NodeSize {
        unsigned cores = 0;
        unsigned cpus_per_core = 1;
    };

    NodeSize size_of(const std::string& name) {
        if (sizes_.empty()) {
            node_info_msg_t* raw = nullptr;
            call_as_pbs([&] { return slurm_load_node(0, &raw, SHOW_ALL); });
            const NodeList reply(raw);
            for (const node_info_t& node : records(reply))
                if (const unsigned cores = node.sockets * node.cores; cores > 0)
                    sizes_[text_of(node.name)] = {cores, node.cpus / cores};
        }
        return sizes_[name];
    }

    Detail detail_;
    std::time_t now_ = std::time(nullptr);
    std::unordered_map<std::uint32_t, std::string> users_;
    std::unordered_map<std::string, NodeSize> sizes_;
};

} // namespace

std::vector<pbs::Job> all_jobs(Detail detail) {
    return Reader(detail).read([](job_info_msg_t** reply, std::uint16_t flags) {
        return slurm_load_jobs(0, reply, flags);
    });
}

std::vector<pbs::Job> jobs_of_user(std::uint32_t uid, Detail detail) {
    return Reader(detail).read([&](job_info_msg_t** reply, std::uint16_t flags) {
        return slurm_load_job_user(reply, uid, flags);
    });
}

std::vector<pbs::Job> records_of(const pbs::JobId& id, Detail detail) {
    std::vector<pbs::Job> jobs =
        Reader(detail).read([&](job_info_msg_t** reply, std::uint16_t flags) {
            return load_job(reply, id.number, flags);
        });
    for (pbs::Job& job : jobs)
        if (id.index && std::ranges::binary_search(job.waiting_members, *id.index)) {
            job.id.index = id.index;
            job.waiting_members.clear();
        }
    // Slurm also knows each member by a number of its own, which is no PBS id.
    std::erase_if(jobs, [&](const pbs::Job& job) {
        return job.id.number != id.number || (id.is_array && !job.id.is_array) ||
               (id.index && job.id.index != id.index);
    });
    if (jobs.empty())
        throw pbs::Failure(pbs::Code::unknown_job);
    return jobs;
}

std::string script_of(const pbs::Job& job) {
    const MemoryFile script;
    Owned<std::FILE, std::fclose> file(std::fopen(script.path().c_str(), "we"));
    checked(file ? 0 : -1, "hold the job's script");
    call_as_pbs([&] { return write_script(file.get(), job.slurm_id); });
    file.reset();
    return script.content();
}

} // namespace mortise::slurm
