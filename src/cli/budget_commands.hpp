// The subcommands for budgets, apart from the parsing of their options.
#pragma once

#include "budget/ledger/calendar.hpp"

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
    bool shared = false;
    bool invoice = false;

    std::string granted;
    std::string used;
    std::filesystem::path file;
    std::filesystem::path target;
    bool dry_run = false;
    bool json = false;
    bool csv = false;
};

inline ledger::Period period_of(const BudgetOptions& options) {
    return ledger::parse_period(options.period, options.from, options.until);
}

void balance_command(const BudgetOptions& options);
void statement_command(const BudgetOptions& options);
void holds_command(const BudgetOptions& options);
void estimate_command(const std::vector<std::string>& sbatch_options, bool json);

void grant_command(const BudgetOptions& options);
void transfer_command(const BudgetOptions& options);
void cap_command(const BudgetOptions& options);
void refund_command(const BudgetOptions& options);
void correct_command(const BudgetOptions& options);

void backup_command(const BudgetOptions& options);
void move_command(const BudgetOptions& options);
void settle_command(const BudgetOptions& options);
/// Returns the exit status.
int audit_command(const BudgetOptions& options);

} // namespace mortise::cli
