// The options of the subcommands for budgets. It is a header because CLI11 is slow to compile.
#pragma once

#include "cli/budget_commands.hpp"

#include <CLI/CLI.hpp>

namespace mortise::cli {

inline void add_period(CLI::App* command, BudgetOptions& options) {
    command
        ->add_option("--period", options.period,
                     "Such as 2027, 2027Q1, 2027-03 or 2027-03-01..2027-04-15")
        ->type_name("PERIOD");
    command->add_option("--from", options.from, "The first day")->type_name("DATE");
    command->add_option("--until", options.until, "The last day")->type_name("DATE");
}

inline void add_budget_reports(CLI::App& app, BudgetOptions& options) {
    auto* balance = app.add_subcommand("balance", "Show what projects have in each pool");
    balance->add_option("project", options.project, "Default: all that you may see");
    balance->add_flag("--json", options.json, "Print JSON");
    add_period(balance, options);
    auto* pool = balance->add_option("--pool", options.pool, "The pool for --ondemand");
    pool->needs(balance
                    ->add_option("--ondemand", options.file,
                                 "Write the file of Open OnDemand's balance warnings")
                    ->type_name("FILE")
                    ->needs(pool)
                    ->excludes("--period", "--from", "--until"));
    balance->callback([&] { balance_command(options); });

    auto* statement = app.add_subcommand("statement", "Show what has been charged");
    statement->add_option("project,--project", options.project, "Default: all that you may see");
    statement
        ->add_option(
            "--by", options.by,
            "One line for each project (the default), pool, user, queue, qos, job, day, month, "
            "quarter, year, or entry made by hand")
        ->type_name("WHAT");
    add_period(statement, options);
    statement->add_option("--pool", options.pool, "Only this pool");
    statement->add_option("--user", options.user, "Only this user's jobs");
    statement->add_option("--job", options.job, "Only this job, or array");
    statement->add_flag(
        "--invoice", options.invoice,
        "Each budget's opening balance, what came and went, and its closing balance");
    statement->add_flag("--csv", options.csv, "Print CSV")
        ->excludes(statement->add_flag("--json", options.json, "Print JSON"));
    statement->callback([&] { statement_command(options); });

    auto* holds = app.add_subcommand("holds", "List the jobs that hold a budget, or wait for one");
    holds->add_option("project", options.project, "Default: all that you may see");
    holds->add_option("--pool", options.pool, "Only this pool");
    holds->add_option("--user", options.user, "Only this user's jobs");
    holds->add_flag("--json", options.json, "Print JSON");
    holds->callback([&] { holds_command(options); });

    auto* estimate =
        app.add_subcommand("estimate", "Price sbatch's options or a script, without submitting");
    estimate->add_flag("--json", options.json, "Print JSON");
    estimate->prefix_command();
    estimate->callback([&, estimate] { estimate_command(estimate->remaining(), options.json); });
}

inline void add_budget_changes(CLI::App& app, BudgetOptions& options) {
    const auto add_note = [&](CLI::App* command) {
        return command->add_option("--note", options.note, "Why, for the statement");
    };
    const auto add_terms = [&](CLI::App* command) {
        add_period(command, options);
        command->add_flag("--carry-over,!--no-carry-over", options.carry_over,
                          "Keep what is left at the end of the period");
        command->add_flag("--shared", options.shared,
                          "The accounts below the project may draw on it too");
    };

    auto* grant = app.add_subcommand("grant", "Add to a project's budget");
    grant->add_option("project", options.project);
    grant->add_option("pool", options.pool);
    grant->add_option("amount", options.amount, "In the pool's unit");
    add_terms(grant);
    add_note(grant);
    auto* sheet = grant->add_option("--import", options.file, "Take the grants from a sheet")
                      ->type_name("CSV");
    for (const char* other :
         {"project", "--period", "--from", "--until", "--carry-over", "--shared", "--note"})
        sheet->excludes(other);
    grant->add_flag("--dry-run", options.dry_run, "Say what would be granted, and change nothing");
    grant->callback([&] { grant_command(options); });

    auto* transfer = app.add_subcommand("transfer", "Move a part of a budget to another project");
    transfer->add_option("giver", options.project)->required();
    transfer->add_option("receiver", options.receiver)->required();
    transfer->add_option("pool", options.pool)->required();
    transfer->add_option("amount", options.amount)->required();
    add_period(transfer, options);
    add_note(transfer);
    transfer->callback([&] { transfer_command(options); });

    auto* cap = app.add_subcommand("cap", "Limit what a member may use of a project's budget");
    cap->add_option("project", options.project)->required();
    cap->add_option("pool", options.pool)->required();
    cap->add_option("amount", options.amount, "In the pool's unit, or none to lift it")->required();
    cap->add_option("--user", options.user, "The member")->required();
    add_note(cap);
    cap->callback([&] { cap_command(options); });

    auto* refund = app.add_subcommand("refund", "Give back what a job was charged");
    refund->add_option("job", options.job, "Such as 12, or 12_3 for one member of an array")
        ->required();
    add_period(refund, options);
    add_note(refund);
    refund->callback([&] { refund_command(options); });

    auto* correct = app.add_subcommand("correct", "Change what a project was granted, or has used");
    correct->add_option("project", options.project)->required();
    correct->add_option("pool", options.pool)->required();
    auto* granted = correct->add_option("--granted", options.granted, "By how much, such as -100")
                        ->type_name("AMOUNT");
    correct->add_option("--used", options.used, "By how much")
        ->type_name("AMOUNT")
        ->excludes(granted);
    add_terms(correct);
    add_note(correct)->required();
    correct->callback([&] { correct_command(options); });
}

inline void add_ledger_commands(CLI::App& app, BudgetOptions& options, int& status) {
    auto* ledger =
        app.add_subcommand("ledger", "Back up or move the books, and compare them with slurmdbd");
    ledger->require_subcommand(1);

    auto* backup = ledger->add_subcommand("backup", "Copy the ledger, while it is in use");
    backup->add_option("file", options.file)->required();
    backup->callback([&] { backup_command(options); });

    auto* move =
        ledger->add_subcommand("move", "Move the ledger between SQLite and MariaDB, and verify it");
    move->add_option("from", options.file, "An SQLite file, or the file that names a database")
        ->required();
    move->add_option("to", options.target, "The same")->required();
    move->callback([&] { move_command(options); });

    auto* audit =
        ledger->add_subcommand("audit", "Check the ledger, and each run against slurmdbd");
    audit->add_option("--since", options.from, "Default: the first day that is charged")
        ->type_name("DATE");
    audit->add_flag("--json", options.json, "Print JSON");
    audit->callback([&] { status = audit_command(options); });

    auto* settle = ledger->add_subcommand("settle", "Charge the runs that the ledger lacks");
    settle->add_option("--since", options.from, "Charge history too, from this day")
        ->type_name("DATE");
    settle->callback([&] { settle_command(options); });
}

} // namespace mortise::cli
