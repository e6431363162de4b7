#include "why/explanation.hpp"

#include "cli/commands.hpp"
#include "cli/daemon_client.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "cli/table.hpp"
#include "slurm/client/limits.hpp"
#include "util/strings.hpp"
#include "why/wording.hpp"

#include <nlohmann/json.hpp>

#include <fmt/format.h>

namespace mortise::cli {

void why_command(const std::string& job_id, bool json) {
    const auto cluster = look_at_cluster();
    const status::Job& job = cluster->find_job(job_id);
    const why::Explanation why = why::explain(
        *cluster, job,
        {[](const status::Job& one) { return DaemonClient().overdrafts(one); }, slurm::limits_on});
    if (json) {
        print_json(as_json(why));
        return;
    }
    print_paragraph(fmt::format("Job {} {}: {}.", job.label, quote(job.name), why.summary),
                    Tone::heading);
    if (!why.needs.empty())
        print_paragraph(fmt::format("It needs {}.", why.needs));
    for (const why::Obstacle& obstacle : why.obstacles)
        print_paragraph(
            fmt::format("{}{}{}", obstacle.node, obstacle.node.empty() ? "" : ": ", obstacle.text),
            Tone::plain, "  - ");
    for (const std::string& note : why.notes)
        print_paragraph(note);
    if (why.remedy)
        print_paragraph(why.remedy->text, Tone::free);
    if (why.remedy && !why.remedy->warning.empty())
        print_paragraph("Take care: " + why.remedy->warning, Tone::heading);
    if (why.remedy && !why.remedy->command.empty())
        fmt::print("    {}\n", printable(why.remedy->command));
    if (why.remedy && !why.remedy->options.empty()) {
        print_paragraph("Its whole request would be this, beside its other options:");
        print_paragraph(shell_words(why.remedy->options), Tone::plain, "    ");
    }
}

} // namespace mortise::cli
