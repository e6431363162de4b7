#include "cli/audit.hpp"

#include "cli/locate.hpp"
#include "site/site_file.hpp"
#include "status/audit.hpp"
#include "util/strings.hpp"

#include <chrono>
#include <set>

namespace mortise::cli {
namespace {

using slurmconf::Severity;
using status::Breach;
using status::Origin;

status::Time last_change_of(const std::filesystem::path& file) {
    using namespace std::chrono;
    return floor<seconds>(file_clock::to_sys(last_write_time(file))).time_since_epoch().count();
}

std::string text_of(const Breach& breach) {
    return fmt::format("job {} on {} {}", breach.job->label, breach.node, breach.what);
}

slurmconf::Finding finding_of(const Breach& breach) {
    if (breach.origin == Origin::earlier)
        return {Severity::warning, text_of(breach),
                "let it end: it may be from before the site last changed"};
    return {Severity::fault, text_of(breach),
            breach.origin == Origin::unplanned
                ? "it was submitted without Mortise's plan: see that slurmctld runs with mortise "
                  "in JobSubmitPlugins, and cancel the job or let it end"
                : "a setting or an update has undone its plan: mend the other faults, render "
                  "again, and cancel the job or let it end"};
}

void report(const std::vector<Breach>& breaches, slurmconf::Findings& findings) {
    std::set<const status::Job*> in_dry_run;
    for (const Breach& breach : breaches)
        if (breach.origin == Origin::dry_run)
            in_dry_run.insert(breach.job);
        else
            findings.add(finding_of(breach));
    if (!in_dry_run.empty()) // which may be most jobs
        findings.add(
            {Severity::warning,
             fmt::format("in this dry run, the policies would not allow {}: {}",
                         counted(in_dry_run.size(), "running job"), text_of(breaches.front())),
             "none is needed: a dry run places no job"});
}

} // namespace

void audit_jobs(slurmconf::Findings& findings) {
    const std::filesystem::path file = find_site_file();
    if (!std::filesystem::exists(file))
        return;
    Site site = load_site(file);
    if (!site.has_blocks() && !site.has_keep())
        return;
    const status::PolicyHistory history{last_change_of(file), site.dry_run};
    site.dry_run = false;

    const status::ClusterState cluster(site, controller().snapshot());
    if (cluster.snapshot().hides_jobs || cluster.snapshot().hides_nodes)
        findings.add({Severity::warning,
                      "Slurm's PrivateData may hide jobs or nodes, which are then not audited",
                      "run this as root"});
    std::vector<Breach> breaches = status::audit(cluster, history);
    if (breaches.empty())
        return;
    // Slurm lists nodes and jobs one after the other, so a job that starts or ends in between can
    // look like a breach.
    const status::ClusterState later(site, controller().snapshot());
    std::set<std::pair<std::uint32_t, std::string>> lasting;
    for (const Breach& breach : status::audit(later, history))
        lasting.emplace(breach.job->id, breach.node);
    std::erase_if(breaches, [&](const Breach& breach) {
        return !lasting.contains({breach.job->id, breach.node});
    });
    report(breaches, findings);
}

} // namespace mortise::cli
