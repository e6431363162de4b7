// The one reader of slurmctld's jobs. It needs a Controller to exist.
#pragma once

#include "status/job.hpp"

#include <functional>
#include <memory>

namespace mortise::slurm {

/// Which jobs to list, and what to read of them beyond what is cheap.
struct JobQuery {
    std::uint32_t job = 0; ///< with the members of its array or its other components; zero for all
    std::optional<std::uint32_t> user;
    status::Time changed_since = 0; ///< by the controller's clock
    bool only_this_cluster = false;

    bool with_requests = false; ///< or a request has only its queues, as has that of an ended job
    bool with_user_names = false;
    bool with_files = false;
    /// How many cores a node has. Without it, jobs have no holdings.
    std::function<unsigned(const std::string& node)> cores_on;
};

/// It reads a job only when asked, so that a long queue is never in memory twice.
class JobList {
public:
    explicit JobList(JobQuery query);
    ~JobList();
    JobList(const JobList&) = delete;
    JobList& operator=(const JobList&) = delete;

    /// Asks slurmctld, and returns as libslurm's calls do, since callers differ in their errors.
    [[nodiscard]] int fetch();
    /// False if nothing has changed since the query's time. Throws on any other failure.
    bool fetch_news();

    [[nodiscard]] status::Time time() const; ///< by the controller's clock
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] status::Job read(std::size_t position);

private:
    struct Reply;
    JobQuery query_;
    std::unique_ptr<Reply> reply_;
};

/// That one record, with its request. Empty if slurmctld has forgotten it.
std::optional<status::Job> find_job(std::uint32_t id);

} // namespace mortise::slurm
