#include "pbs/slurm/jobs.hpp"

#include "os/posix.hpp"
#include "pbs/core/listed_jobs.hpp"
#include "pbs/slurm/errors.hpp"
#include "slurm/client/job_list.hpp"
#include "slurm/client/replies.hpp"

#include <algorithm>
#include <unordered_map>

namespace mortise::slurm {
namespace {

/// It lists the nodes only once a job on several has needed them.
class NodeSizes {
public:
    struct Size {
        unsigned cores = 0;
        unsigned cpus_per_core = 1;
    };

    Size of(const std::string& name) {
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

private:
    std::unordered_map<std::string, Size> sizes_;
};

std::vector<pbs::Job> read_jobs(JobQuery query, Detail detail) {
    NodeSizes sizes;
    pbs::CpusPerCore cpus_per_core;
    query.with_user_names = true;
    if (detail == Detail::full) {
        query.with_files = true;
        query.cores_on = [&](const std::string& node) { return sizes.of(node).cores; };
        cpus_per_core = [&](const std::string& node) { return sizes.of(node).cpus_per_core; };
    }
    JobList list(std::move(query));
    call_as_pbs([&] { return list.fetch(); });
    return pbs::as_pbs_jobs(
        list.size(), [&](std::size_t position) { return list.read(position); }, list.time(),
        cpus_per_core);
}

} // namespace

std::vector<pbs::Job> all_jobs(Detail detail) {
    return read_jobs({}, detail);
}

std::vector<pbs::Job> jobs_of_user(std::uint32_t uid, Detail detail) {
    return read_jobs({.user = uid}, detail);
}

std::vector<pbs::Job> records_of(const pbs::JobId& id, Detail detail) {
    if (id.number == 0) // which a query takes for all
        throw pbs::Failure(pbs::Code::unknown_job);
    std::vector<pbs::Job> jobs = read_jobs({.job = id.number}, detail);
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
