#include "view/why.hpp"

#include "cli/commands.hpp"
#include "cli/daemon_client.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "cli/table.hpp"
#include "pbs/words.hpp"
#include "site/text.hpp"
#include "view/wording.hpp"

#include <fmt/format.h>

namespace mortise::cli {

void why_command(const std::string& job_id, bool json) {
    const auto scene = look_at_cluster();
    const view::Job& job = scene->find_job(job_id);
    const view::Explanation why = explain(
        *scene, job, [](const std::string& project) { return DaemonClient().overdrafts(project); });
    if (json) {
        print_json(as_json(why));
        return;
    }
    print_paragraph(fmt::format("Job {} {}: {}.", job.label, quote(job.name), why.summary),
                    Tone::heading);
    if (!why.needs.empty())
        print_paragraph(fmt::format("It needs {}.", why.needs));
    for (const view::Obstacle& obstacle : why.obstacles)
        print_paragraph(
            fmt::format("{}{}{}", obstacle.node, obstacle.node.empty() ? "" : ": ", obstacle.text),
            Tone::plain, "  - ");
    for (const std::string& note : why.notes)
        print_paragraph(note);
    if (why.remedy)
        print_paragraph(why.remedy->text, Tone::free);
    if (why.remedy && !why.remedy->command.empty())
        fmt::print("    {}\n", printable(why.remedy->command));
    if (why.remedy && !why.remedy->options.empty()) {
        print_paragraph("Its whole request would be this, beside its other options:");
        print_paragraph(pbs::join_words(why.remedy->options), Tone::plain, "    ");
    }
}

} // namespace mortise::cli
