#include "cli/commands.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>

namespace {

using namespace mortise;

constexpr int usage_status = 2;

int dispatch(int count, char** arguments) {
    CLI::App app("Mortise makes a stock Slurm cluster good at GPUs and FPGAs.", "mortise");
    app.set_version_flag("--version", "mortise " MORTISE_VERSION);
    app.require_subcommand(0, 1);

    int status = 0;
    bool json = false;
    Source source;
    cli::ClusterOptions cluster;
    std::vector<std::string> command;
    const auto add_site = [&](CLI::App* sub) {
        sub->add_option("--site", cluster.site, "A site file to emulate; default: this machine")
            ->type_name("FILE");
    };
    const auto add_state = [&](CLI::App* sub) {
        sub->add_option("--state", cluster.state,
                        "The state directory; default: $MORTISE_STATE or ~/.local/state/mortise")
            ->type_name("DIR");
    };

    auto* run = app.add_subcommand("run", "Run a command beside a throwaway private cluster");
    add_site(run);
    run->add_option("command", command, "What to run, after --; default: a shell");
    run->positionals_at_end();
    run->callback([&] { status = cli::run_command(cluster, command); });

    auto* up = app.add_subcommand("up", "Start a private cluster that is kept, or recover it");
    add_site(up);
    add_state(up);
    up->callback([&] { cli::up_command(cluster); });

    auto* env = app.add_subcommand("env", "Print the shell variables for that cluster");
    add_state(env);
    env->callback([&] { cli::env_command(cluster); });

    auto* down = app.add_subcommand("down", "Stop that cluster, keeping its queue");
    add_state(down);
    down->callback([&] { cli::down_command(cluster); });

    auto* nodes = app.add_subcommand("nodes", "Show each node's blocks, devices and holders");
    nodes->add_flag("--json", json, "Print JSON");
    nodes->callback([&] { cli::nodes_command(json); });

    auto* discover = app.add_subcommand("discover", "Print this machine as a site-file entry");
    discover->add_option("--root", source.root, "Read /sys and /proc below this folder")
        ->type_name("DIR");
    discover->add_option("--topology", source.topology, "Read a machine that lstopo saved")
        ->type_name("XML");
    discover->add_flag("--json", json, "Print JSON");
    discover->callback([&] { cli::discover_command(source, json); });

    try {
        app.parse(count, arguments);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : usage_status;
    }
    if (app.get_subcommands().empty()) {
        std::fputs(app.help().c_str(), stderr);
        return usage_status;
    }
    return status;
}

} // namespace

int main(int count, char** arguments) {
    try {
        return dispatch(count, arguments);
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "mortise: %s\n", failure.what());
        return 1;
    }
}
