// What the hooks of job_submit/mortise have in common.
#pragma once

#include "fpga/placement/steering.hpp"
#include "plugins/plugin.hpp"
#include "submit/absent_nodes.hpp"
#include "submit/daemon_link.hpp"
#include "submit/site_watch.hpp"

namespace mortise::controller {

/// Each part is safe in any thread.
struct Shared {
    SiteWatch site;
    DaemonLink daemon;
    BoundedWorker directory;
    Steering steering;
    AbsentNodes absent;
};

Shared& shared();

std::string name_of_user(uid_t uid);

/// Logs the text that `decide` returns, or why it would refuse. Without a `job`, it is an update.
void rehearse(const std::optional<std::string>& job, std::uint32_t user,
              const std::function<std::string()>& decide);

/// One call of a hook. What it throws refuses the job or the change.
class Call {
public:
    explicit Call(char** message) : message_(message) {}

    void load_site() { index_ = shared().site.current(); }
    [[nodiscard]] const std::shared_ptr<const ShapeIndex>& shared_index() const { return index_; }
    [[nodiscard]] const ShapeIndex& index() const { return *index_; }
    [[nodiscard]] const Site& site() const { return index_->site(); }

    /// Those of the hosts that slurmctld has.
    [[nodiscard]] std::string present(const std::string& hosts) const {
        return shared().absent.left_out(index_, hosts);
    }

    /// For whatever is thrown from now on. Without a `metric` it is not counted.
    void refuse_as(int status, const char* metric) {
        status_ = status;
        metric_ = metric;
    }

    void tell_user(const char* text);
    /// Returns Slurm's error.
    int refuse(const char* reason) noexcept;

private:
    char** message_;
    std::shared_ptr<const ShapeIndex> index_;
    int status_ = ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
    const char* metric_ = "blocks";
};

void submit(Call& call, job_desc_msg_t& job);
void modify(Call& call, job_desc_msg_t& changes, void* job, std::uint32_t caller);
/// Between a job's allocation and its launch. True if a thread is to end the prolog.
bool check_launch(Call& call, const void* job);

} // namespace mortise::controller
