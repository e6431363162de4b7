#include "slurmconf/live_check.hpp"

#include "slurmconf/compare.hpp"
#include "slurmconf/import.hpp"
#include "slurmconf/slurm_devices.hpp"
#include "util/strings.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace mortise::slurmconf {
namespace {

constexpr const char* render_again =
    "run `mortise render`, apply its diff, and restart slurmctld and every slurmd";

Finding lack_of(const std::string& subject, const Change& change) {
    return {Severity::fault,
            fmt::format("{}runs without {}{}{}, which is needed for {}", subject,
                        change.adds ? change.value : change.key, change.adds ? " in " : "=",
                        change.adds ? change.key : change.value, change.reason),
            render_again};
}

/// slurmctld knows the sockets of each type, not of each device.
void check_sockets(const std::string& node, const Hardware& hardware, const ConfLine& line,
                   Findings& findings) {
    for (const Declared& entry : declared_in(line, hardware.sockets)) {
        std::set<unsigned> sockets;
        for (const Device& device : devices_named(hardware, entry.name))
            if (entry.type.empty() || device.type == entry.type || device.type == entry.name)
                sockets.insert(device.socket);
        if (sockets.empty() || sockets == entry.sockets || hardware.sockets == 1)
            continue;
        findings.add(
            node,
            {Severity::fault,
             fmt::format("the site has its {} devices on socket {}, but Slurm has them on {}",
                         entry.type.empty() ? entry.name : entry.type, fmt::join(sockets, " and "),
                         entry.sockets.empty() ? "none" : joined(entry.sockets, " and ")),
             "see which is right with `mortise discover` there, correct the site file, render "
             "again, and restart slurmd"});
    }
}

void check_node(const RequiredSettings& required, const ConfLine& line, Findings& findings) {
    const std::string& node = line.front().value;
    for (const Change& change : required.of_node(node, line))
        findings.add(node, lack_of("", change));
    if (const std::string reason = value_in(line, "reason");
        reason.find("gres/") != std::string::npos)
        findings.add(
            node,
            {Severity::fault, fmt::format("out of service: {}", reason),
             "give it the controller's files, restart its slurmd, and resume it with scontrol"});
    else if (required.places_jobs_on(node) && value_in(line, "state") != "UNKNOWN" &&
             !required.site().dry_run) // which leaves gres.conf without the sockets
        check_sockets(node, required.index().shape_of(node)->hardware, line, findings);
}

} // namespace

void check_live(const RequiredSettings& required, const std::vector<ConfLine>& live,
                Findings& findings) {
    compare(required, import_slurm(live, {}).site, live, findings);
    const ConfLine settings = cluster_settings(live);
    for (const Change& change : required.of_cluster(settings))
        findings.add(lack_of("slurmctld ", change));
    for (const ConfLine& line : live)
        if (line.front().key == "nodename")
            check_node(required, line, findings);
        else if (line.front().key == "partitionname")
            for (const Change& change : required.of_queue(line, settings))
                findings.add(lack_of(fmt::format("partition {} ", line.front().value), change));

    const std::string submit = value_in(settings, "jobsubmitplugins");
    if (submit.find("mortise,") != std::string::npos)
        findings.add({Severity::warning,
                      fmt::format("in JobSubmitPlugins={}, a later plugin can undo what Mortise "
                                  "has planned and priced",
                                  submit),
                      "put mortise last"});
    if (required.site().has_fpgas() && value_in(settings, "healthcheckprogram").empty())
        findings.add(
            {Severity::warning, "no HealthCheckProgram looks after the cards", render_again});
}

} // namespace mortise::slurmconf
