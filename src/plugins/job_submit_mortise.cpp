// job_submit/mortise: applies the policies inside slurmctld. Its hooks run under the controller's
// locks, and from Slurm 23.02 in several threads at once.
#include "plugins/backs.hpp"
#include "plugins/job_submit/call.hpp"

using namespace mortise;
using namespace mortise::controller;

extern "C" {

extern const char plugin_name[] = "Mortise job submit plugin";
extern const char plugin_type[] = "job_submit/mortise";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

/// Reads the site before the first job needs it. A failure must not keep slurmctld from starting.
int init() {
    plugin::guarded([] { shared().site.current(); });
    return SLURM_SUCCESS;
}

int job_submit(job_desc_msg_t* job, std::uint32_t /*submit_uid*/, char** message) {
    Call call(message);
    return plugin::guarded([&] { submit(call, *job); },
                           [&](const char* reason) noexcept { return call.refuse(reason); });
}

int job_modify(job_desc_msg_t* changes, void* job, std::uint32_t caller, char** fourth) {
    errno = 0; // on a cluster without accounting, Slurm fails a change of queue with a stale one
    Call call(slurm::modify_has_message ? fourth : nullptr);
    return plugin::guarded([&] { modify(call, *changes, job, caller); },
                           [&](const char* reason) noexcept { return call.refuse(reason); });
}

/// A failure here must not keep the site's own prolog from running.
int mortise_check_launch(void* job, bool* takes_time) {
    Call call(nullptr);
    plugin::guarded([&] { *takes_time = check_launch(call, job); });
    return SLURM_SUCCESS;
}
}
