#include "cli/budget_options.hpp"
#include "cli/commands.hpp"
#include "cli/conf_commands.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>

namespace {

using namespace mortise;

constexpr int usage_status = 2;

/// The values of all the subcommands of `mortise fpga`.
struct FpgaOptions {
    std::string name;
    std::string file;
    std::string site;
    std::string shell;
    std::string job;
    std::string fault;
    unsigned card = 0;
    bool json = false;
};

void add_fpga_commands(CLI::App& app, FpgaOptions& options) {
    auto* fpga = app.add_subcommand("fpga", "Show FPGA cards, and keep the site's images");
    fpga->require_subcommand(0, 1);
    const auto listing = [&](CLI::App* command) {
        command->add_flag("--json", options.json, "Print JSON");
        return command;
    };
    listing(fpga)->callback([&options, fpga] {
        if (fpga->get_subcommands().empty())
            cli::cards_command(options.json);
    });
    listing(fpga->add_subcommand("cards", "List the cluster's cards (the default)"))->callback([&] {
        cli::cards_command(options.json);
    });

    auto* job = listing(fpga->add_subcommand("job", "Print the PCI addresses of a job's cards"));
    job->add_option("job", options.job, "Default: this job, on this node");
    job->callback([&] { cli::job_cards_command(options.job, options.json); });

    auto* inspect = listing(fpga->add_subcommand("inspect", "Say what an image file is"));
    inspect->add_option("file", options.file)->required();
    inspect->add_option("--site", options.site, "Also know the kinds of card that it declares")
        ->type_name("FILE");
    inspect->callback([&] { cli::inspect_command(options.file, options.site, options.json); });

    auto* add = fpga->add_subcommand("add", "Put an image file in the store, under a name");
    add->add_option("name", options.name)->required();
    add->add_option("file", options.file)->required();
    add->callback([&] { cli::add_command(options.name, options.file); });

    listing(fpga->add_subcommand("list", "List the images in the store"))->callback([&] {
        cli::list_command(options.json);
    });

    auto* remove = fpga->add_subcommand("remove", "Take an image out of the store");
    remove->add_option("name", options.name)->required();
    remove->add_option("shell", options.shell, "Only its build for this interface id or platform");
    remove->callback([&] { cli::remove_command(options.name, options.shell); });

    auto* fault = fpga->add_subcommand("fault", "Give an emulated card a fault, or \"none\"");
    fault->add_option("node", options.name)->required();
    fault->add_option("card", options.card)->required();
    fault->add_option("fault", options.fault)->required();
    fault->callback([&] { cli::fault_command(options.name, options.card, options.fault); });
}

void add_import_command(CLI::App& app, cli::ImportOptions& options) {
    auto* command = app.add_subcommand("import", "Print a site file for an existing cluster");
    auto* conf = command->add_option("slurm.conf", options.slurm_conf, "Default: $SLURM_CONF");
    auto* gres = command->add_option("--gres", options.gres_conf, "Default: gres.conf beside it")
                     ->type_name("FILE");
    auto* live = command->add_flag("--live", options.live, "Ask the controller instead")
                     ->excludes(conf, gres);
    auto* torque =
        command->add_option("--torque", options.torque, "Read TORQUE's server_priv/nodes instead")
            ->type_name("FILE")
            ->excludes(conf, gres, live);
    command
        ->add_option("--pbs", options.pbs, "Read what PBS Pro's qmgr and pbsnodes printed instead")
        ->type_name("FILE")
        ->excludes(conf, gres, live, torque);
    command->callback([&] { cli::import_command(options); });
}

void add_render_command(CLI::App& app, cli::RenderOptions& options, int& status) {
    auto* render = app.add_subcommand(
        "render", "Write what a site needs, and print a diff of the cluster's own files");
    auto* site = render->add_option("site", options.site, "The site file");
    render->add_option("--conf", options.slurm_conf, "The cluster's slurm.conf")->type_name("FILE");
    auto* out =
        render->add_option("--out", options.out, "Where to write; default: here")->type_name("DIR");
    render->add_flag("--remove", options.remove, "Print the diff that takes Mortise out")
        ->excludes(site, out);
    auto* json = render
                     ->add_flag("--json", options.json,
                                "Print the settings as data, with no diff and no marks")
                     ->excludes(out);
    render
        ->add_option("--for", options.destination,
                     "With --json: where the files go, if --conf is a draft")
        ->type_name("DIR")
        ->needs(json);
    render->callback([&] { status = cli::render_command(options); });
}

void add_source_options(CLI::App* command, Source& source) {
    command->add_option("--root", source.root, "Read /sys and /proc below this folder")
        ->type_name("DIR");
    command->add_option("--topology", source.topology, "Read a machine that lstopo saved")
        ->type_name("XML");
}

void add_check_command(CLI::App& app, cli::CheckOptions& options, int& status) {
    auto* check = app.add_subcommand("check", "Compare the site, the live cluster and this host");
    check->add_option("site", options.site, "A site file; default: the site in force");
    check
        ->add_option("--node", options.node,
                     "The node that this machine is; default: its host name")
        ->type_name("NAME");
    add_source_options(check, options.source);
    check->add_flag("--json", options.json, "Print JSON");
    check->callback([&] { status = cli::check_command(options); });
}

void add_replay_commands(CLI::App& app, cli::ReplayOptions& options) {
    auto* simulate =
        app.add_subcommand("simulate", "Replay past jobs on stock Slurm and with each site file");
    auto* advise = app.add_subcommand("advise", "Propose the cores to keep, from past jobs");
    for (CLI::App* command : {simulate, advise}) {
        auto* history = command->add_option(
            "history", options.history,
            "What `sacct -P` printed, or a file in the Standard Workload Format");
        command
            ->add_option("--since", options.since,
                         "Ask this cluster's slurmdbd instead, from this day")
            ->type_name("DATE")
            ->excludes(history);
        command->add_option("--site", options.sites, "A site file")
            ->type_name("FILE")
            ->expected(1, command == simulate ? 16 : 1);
        command
            ->add_option("--conf", options.slurm_conf,
                         "Schedule as the cluster of this slurm.conf does")
            ->type_name("FILE");
        command->add_option("--html", options.page, "Write a page with plots")->type_name("FILE");
    }
    simulate->add_flag("--json", options.json, "Print JSON");
    simulate->callback([&] { cli::simulate_command(options); });
    advise->callback([&] { cli::advise_command(options); });
}

/// For the shell's completion: what may follow `words`.
void print_next_words(CLI::App* command, const std::vector<std::string>& words) {
    const auto all = [](CLI::App* /*subcommand*/) { return true; };
    for (const std::string& word : words)
        for (CLI::App* subcommand : command->get_subcommands(all))
            if (subcommand->get_name() == word)
                command = subcommand;
    for (const CLI::App* subcommand : command->get_subcommands(all))
        std::puts(subcommand->get_name().c_str());
    for (const CLI::Option* option : command->get_options())
        for (const std::string& name : option->get_lnames())
            std::printf("--%s\n", name.c_str());
}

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
        sub->add_option("--conf", cluster.slurm_conf,
                        "Schedule as the cluster of this slurm.conf does")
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

    std::string job;
    auto* why = app.add_subcommand("why", "Say why a job waits, and what would start it");
    why->add_option("job", job, "Slurm's id or PBS's")->required();
    why->add_flag("--json", json, "Print JSON");
    why->callback([&] { cli::why_command(job, json); });

    unsigned port = 0;
    std::vector<std::string> hosts;
    auto* web = app.add_subcommand("web", "Serve a live page of the cluster, on loopback");
    web->add_option("--port", port, "Default: any that is free")->check(CLI::Range(1, UINT16_MAX));
    web->add_option("--allow-host", hosts, "A name by which a proxy reaches it")->type_name("NAME");
    web->callback([&] { cli::web_command(port, hosts); });

    auto* discover = app.add_subcommand("discover", "Print this machine as a site-file entry");
    add_source_options(discover, source);
    discover->add_flag("--json", json, "Print JSON");
    discover->add_option("--site", cluster.site, "Also find the kinds of card that it declares")
        ->type_name("FILE");
    discover->callback([&] { cli::discover_command(source, cluster.site, json); });

    cli::ImportOptions import;
    add_import_command(app, import);
    cli::RenderOptions render;
    add_render_command(app, render, status);
    cli::CheckOptions check;
    add_check_command(app, check, status);
    std::vector<std::string> logs;
    auto* dry_run = app.add_subcommand("dry-run", "Sum up what a dry run would have done to jobs");
    dry_run->add_option("log", logs, "slurmctld's logs, or -; default: its SlurmctldLogFile");
    dry_run->add_flag("--json", json, "Print JSON");
    dry_run->callback([&] { cli::dry_run_command(logs, json); });

    cli::ReplayOptions replay;
    add_replay_commands(app, replay);

    FpgaOptions fpga;
    add_fpga_commands(app, fpga);

    cli::BudgetOptions budgets;
    add_budget_reports(app, budgets);
    add_budget_changes(app, budgets);
    add_ledger_commands(app, budgets, status);

    if (count > 1 && std::string_view(arguments[1]) == "--next-words") {
        print_next_words(&app, {arguments + 2, arguments + count});
        return 0;
    }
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
