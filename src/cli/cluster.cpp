#include "sandbox/cluster.hpp"

#include "cli/blueprint.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::cli {
namespace {

using sandbox::StateDirectory;

StateDirectory directory_of(const ClusterOptions& options) {
    if (!options.state.empty())
        return StateDirectory(options.state);
    if (const auto usual = StateDirectory::usual())
        return *usual;
    throw Error("HOME is not set: name a state directory with --state");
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
        fmt::print("export {}={}\n", name, shell_word(value));
}

void down_command(const ClusterOptions& options) {
    const StateDirectory directory = directory_of(options);
    const bool was_up = sandbox::down(directory);
    fmt::print(stderr, "mortise: the cluster in {} {}\n", directory.root().string(),
               was_up ? "is down" : "was not running");
}

} // namespace mortise::cli
