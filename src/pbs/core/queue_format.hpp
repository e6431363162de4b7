// What qstat prints about queues and the server.
#pragma once

#include "pbs/core/job.hpp"
#include "pbs/core/report.hpp"

namespace mortise::pbs {

/// Jobs by their state.
class Tally {
public:
    /// Of one queue, or of all if it is empty.
    Tally(const std::vector<Job>& jobs, std::string_view queue);

    [[nodiscard]] std::uint64_t of(std::string_view states) const;
    [[nodiscard]] std::uint64_t total() const { return of("QRSHWEC"); }

private:
    std::map<char, std::uint64_t> counts_;
};

struct QueueStatus {
    Queue queue;
    bool accepts_jobs = true;
    bool starts_jobs = true;
};

/// qstat -Q, qstat -q and qstat -B.
std::string queue_table(const std::vector<QueueStatus>& queues, const std::vector<Job>& jobs,
                        bool is_pro);
std::string limits_table(const std::vector<QueueStatus>& queues, const std::vector<Job>& jobs,
                         const Server& server);
std::string server_table(const std::vector<Job>& jobs, const Server& server, bool is_pro);

Report report_on(const QueueStatus& status, const std::vector<Job>& jobs);
Report report_on(const Server& server, std::string_view default_queue,
                 const std::vector<Job>& jobs);

} // namespace mortise::pbs
