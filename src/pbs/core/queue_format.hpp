// What qstat prints about queues and the server.
#pragma once

#include "pbs/core/job.hpp"
#include "pbs/core/report.hpp"

namespace mortise::pbs {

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
