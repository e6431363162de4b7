// The subcommands for budgets, apart from the parsing of their options.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace mortise::cli {

/// As typed. Each command reads those that it has.
struct BudgetOptions {
    std::string project;
    std::string receiver;
    std::string pool;
    std::string amount;
    std::string user;
    std::string job;
    std::string by;
    std::string note;

    std::string period;
    std::string from;
    std::string until;
    bool carry_over = false;

    std::string granted;
    std::string used;
    std::filesystem::path file;
    bool dry_run = false;
    bool json = false;
    bool csv = false;
};

void balance_command(const BudgetOptions& options);
void statement_command(const BudgetOptions& options);
void estimate_command(const std::vector<std::string>& sbatch_options, bool json);

void grant_command(const BudgetOptions& options);
void transfer_command(const BudgetOptions& options);
void refund_command(const BudgetOptions& options);
void correct_command(const BudgetOptions& options);

void backup_command(const BudgetOptions& options);
void settle_command(const BudgetOptions& options);
/// Returns the exit status.
int audit_command(const BudgetOptions& options);

} // namespace mortise::cli
