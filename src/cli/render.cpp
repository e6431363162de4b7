#include "slurmconf/render.hpp"

#include "cli/conf_commands.hpp"
#include "cli/locate.hpp"
#include "os/posix.hpp"
#include "os/process.hpp"
#include "os/text_file.hpp"
#include "site/mortise_conf.hpp"
#include "slurm/client/installation.hpp"
#include "slurm/common/site_search.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <unistd.h>

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;

/// For `patch -d / -p1`.
std::string diff_of(const slurmconf::Revision& revision) {
    const MemoryFile before(revision.before);
    const MemoryFile after(revision.after);
    const auto theirs = [](const MemoryFile& file) {
        return fmt::format("/proc/{}/fd/{}", getpid(), file.number());
    };
    const std::string name = revision.file;
    const auto [status, output] = run_captured(
        {"diff", "--unified", "--text", "--label", fs::exists(name) ? name : "/dev/null", "--label",
         revision.after.empty() ? "/dev/null" : name, theirs(before), theirs(after)},
        current_environment(), std::chrono::minutes(1));
    if (status != 1) // which says that they differ
        throw Error("diff could not compare {}: {}", name, trim(output));
    return output;
}

void write_own(const fs::path& file, const std::string& content, fs::perms permissions) {
    if (fs::exists(file) && read_file(file).find(render_signature) == std::string::npos)
        throw Error(
            "{} was not written by render, and stays as it is: move it, or choose another --out",
            file.string());
    write_file(file, content, permissions);
}

slurmconf::Rendering write_files(const RenderOptions& options, const slurmconf::Places& places) {
    const fs::path& conf = places.slurm_conf;
    if (fs::weakly_canonical(fs::absolute(options.out) / "") ==
        fs::weakly_canonical(conf.parent_path() / ""))
        throw Error("what is written in {} is in force at once: name another folder with --out, "
                    "and copy it with the diff",
                    conf.parent_path().string());
    slurmconf::Rendering rendering =
        slurmconf::render(read_written_site(options.site, conf), slurm::release(), places);
    if (rendering.findings.has_fault())
        return rendering;
    fs::create_directories(options.out);
    std::string written = options.out / mortise_conf_name;
    write_own(written, rendering.mortise_conf, fs::perms{0644});
    if (!rendering.health_script.empty()) {
        write_own(options.out / slurmconf::health_script_name, rendering.health_script,
                  fs::perms{0755});
        written += fmt::format(" and {}", (options.out / slurmconf::health_script_name).string());
    }
    rendering.notes.insert(rendering.notes.begin(),
                           fmt::format("Wrote {}, for {} on every host that has the configuration.",
                                       written, conf.parent_path().string()));
    return rendering;
}

} // namespace

int render_command(const RenderOptions& options) {
    if (options.site.empty() && !options.remove)
        throw Error("name a site file, as `mortise import` writes one, or give --remove");
    if (options.json)
        return render_data_command(options);
    const slurmconf::Places places = places_for(options);
    const slurmconf::Rendering rendering =
        options.remove ? slurmconf::render_removal(slurm::release(), places.slurm_conf)
                       : write_files(options, places);
    print_findings(stderr, rendering.findings);
    if (rendering.findings.has_fault())
        return 1;
    for (const slurmconf::Revision& revision : rendering.revisions)
        fmt::print("{}", diff_of(revision));
    std::fflush(stdout);
    if (!rendering.revisions.empty())
        fmt::print(stderr,
                   "mortise: Your own files are unchanged. `patch -d / -p1` applies the diff.\n");
    for (const std::string& note : rendering.notes)
        fmt::print(stderr, "mortise: {}\n", printable(note));
    return 0;
}

} // namespace mortise::cli
