// What the PBS commands ask slurmctld to do. These need a Controller, and throw pbs::Failure.
// A job is named as in scancel: "41", "42_7" or "42_1-3,9".
#pragma once

#include "os/process.hpp"
#include "pbs/core/settings.hpp"
#include "request/request.hpp"

namespace mortise::slurm {

struct Submission {
    pbs::Settings settings;
    std::vector<Request> requests; ///< several make a heterogeneous job
    std::string command;           ///< what listings show in place of the script's name
    std::string script;
    std::string folder;
    Environment environment;
    std::string image_request; ///< encoded; empty for none
};

struct Receipt {
    std::uint32_t id = 0;
    std::string remark; ///< from one of the site's plugins
};

/// Tries once. The job's own output goes nowhere.
Receipt submit(const Submission& submission);

void update(const std::string& job, const pbs::Settings& settings,
            const std::optional<Request>& request = std::nullopt);

void cancel(const std::string& job);
/// To its script and to its steps.
void send_signal(const std::string& job, int number);
void suspend(const std::string& job);
void resume(const std::string& job);
void requeue(const std::string& job);
/// Ends a running job as if its script had exited so.
void complete(std::uint32_t job, int exit_code);

} // namespace mortise::slurm
