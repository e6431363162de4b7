#include "sandbox/cluster.hpp"

#include "cli/commands.hpp"
#include "cli/conf_commands.hpp"
#include "cli/locate.hpp"
#include "os/text_file.hpp"
#include "site/device_blocks.hpp"
#include "slurm/client/installation.hpp"
#include "slurmconf/rehearsal.hpp"
#include "slurmconf/render.hpp"
#include "slurmconf/setting_check.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::cli {
namespace {

using sandbox::StateDirectory;

sandbox::Blueprint rehearsal_for(const ClusterOptions& options) {
    const slurmconf::Release release = slurm::release();
    const slurmconf::OwnCluster real = read_own_cluster(options.slurm_conf, release);
    const Site site = options.site.empty() ? without_maintenance(real.imported).site
                                           : read_written_site(options.site, options.slurm_conf);
    slurmconf::Findings findings;
    const slurmconf::RequiredSettings required(site, release);
    slurmconf::SettingCheck(required, findings).of_files(options.slurm_conf, real.lines);
    print_findings(stderr, findings);
    const slurmconf::Rehearsal rehearsal =
        rehearsal_of(site, real.imported.site, real.lines, release.number);
    if (!rehearsal.left_out.empty())
        fmt::print(stderr, "mortise: not taken from {}: {}\n", options.slurm_conf.string(),
                   joined(rehearsal.left_out, ", "));
    return {.site = rehearsal.site, .rehearsed = rehearsal.settings};
}

std::optional<sandbox::Blueprint> blueprint_of(const ClusterOptions& options) {
    if (options.site.empty() && options.slurm_conf.empty())
        return std::nullopt;
    sandbox::Blueprint blueprint = options.slurm_conf.empty()
                                       ? sandbox::Blueprint{read_written_site(options.site)}
                                       : rehearsal_for(options);
    for (const std::string& note : cores_left_over(blueprint.site))
        fmt::print(stderr, "mortise: {}\n", note);
    if (std::filesystem::is_regular_file(options.site)) // a pipe can be read only once
        blueprint.site_text = read_file(options.site, std::filesystem::file_size(options.site));
    return blueprint;
}

StateDirectory directory_of(const ClusterOptions& options) {
    if (!options.state.empty())
        return StateDirectory(options.state);
    if (const auto usual = StateDirectory::usual())
        return *usual;
    throw Error("HOME is not set: name a state directory with --state");
}

std::string shell_quoted(std::string_view text) {
    std::string quoted = "'";
    for (const char letter : text)
        quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    return quoted + "'";
}

} // namespace

int run_command(const ClusterOptions& options, std::vector<std::string> command) {
    if (command.empty()) {
        const char* shell = std::getenv("SHELL");
        command = {shell != nullptr && *shell != '\0' ? shell : "/bin/sh"};
    }
    return sandbox::run(blueprint_of(options), command);
}

void up_command(const ClusterOptions& options) {
    const StateDirectory directory = directory_of(options);
    sandbox::up(directory, blueprint_of(options));
    fmt::print(stderr, "mortise: the cluster in {} is up; to use it: eval \"$(mortise env{})\"\n",
               directory.root().string(),
               options.state.empty() ? "" : " --state " + directory.root().string());
}

void env_command(const ClusterOptions& options) {
    const StateDirectory directory = directory_of(options);
    if (!sandbox::is_up(directory))
        throw Error("no cluster is running in {}: start one with `mortise up`",
                    directory.root().string());
    for (const auto& [name, value] : sandbox::client_variables(directory))
        fmt::print("export {}={}\n", name, shell_quoted(value));
}

void down_command(const ClusterOptions& options) {
    const StateDirectory directory = directory_of(options);
    const bool was_up = sandbox::down(directory);
    fmt::print(stderr, "mortise: the cluster in {} {}\n", directory.root().string(),
               was_up ? "is down" : "was not running");
}

} // namespace mortise::cli
