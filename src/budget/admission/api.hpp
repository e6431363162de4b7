// What `mortise` asks the daemon over HTTP. Each call is a POST of JSON to its path, with a munge
// credential that names the caller and seals the rest.
#pragma once

#include "budget/admission/admission.hpp"
#include "budget/ledger/grant.hpp"
#include "budget/ledger/report.hpp"
#include "budget/protocol/json.hpp"

template <>
struct nlohmann::adl_serializer<mortise::ledger::Day> {
    static void to_json(json& to, const mortise::ledger::Day& day) {
        to = mortise::ledger::number_of(day);
    }
    static void from_json(const json& from, mortise::ledger::Day& day) {
        using mortise::ledger::Period;
        day = std::clamp(mortise::ledger::day_numbered(from), Period::always_first,
                         Period::never_last);
    }
};

namespace mortise::ledger {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Period, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Budget, project, pool)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Terms, period, carry_over)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Allowance, terms, amount)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Grant, budget, allowance, note, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, by, period, project, pool, user, job)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReportLine, cells, amount)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, columns, amount_column, lines)

} // namespace mortise::ledger

namespace mortise::budget {

inline constexpr const char* credential_header = "X-Munge";

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Balance, granted, used, held)

struct BalanceLine {
    ledger::Budget budget;
    std::string unit;
    Balance balance;
    Amount burn_rate = 0;
    std::optional<ledger::Day> runs_out;
    std::optional<ledger::Day> expires; ///< the last day of the first grant to lose something
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BalanceLine, budget, unit, balance, burn_rate, runs_out, expires)

struct BalanceCall {
    static constexpr const char* path = "/v1/balance";
    using Reply = std::vector<BalanceLine>;
    std::string project; ///< empty for all that the caller may see
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BalanceCall, project)

/// The users of each project, as far as the caller may know them.
struct MembersCall {
    static constexpr const char* path = "/v1/members";
    using Reply = std::map<std::string, std::set<std::string>>;
    std::string project; ///< empty for all
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MembersCall, project)

struct StatementCall {
    static constexpr const char* path = "/v1/statement";
    using Reply = ledger::Report;
    ledger::Selection selection;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StatementCall, selection)

struct Estimate {
    bool admitted = false;
    std::string message;
    std::string project;
    std::uint64_t minutes = 0;
    std::uint64_t members = 1;
    Cost cost;
    std::map<std::string, Amount> available;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Estimate, admitted, message, project, minutes, members, cost,
                                   available)

struct EstimateCall {
    static constexpr const char* path = "/v1/estimate";
    using Reply = std::optional<Estimate>;
    std::string name;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EstimateCall, name)

struct GrantCall {
    static constexpr const char* path = "/v1/grant";
    using Reply = std::vector<bool>; ///< whether each is new
    std::vector<ledger::Grant> grants;
    bool dry_run = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GrantCall, grants, dry_run)

struct TransferCall {
    static constexpr const char* path = "/v1/transfer";
    using Reply = bool;
    ledger::Budget from;
    std::string to;
    Amount amount = 0;
    std::string note;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TransferCall, from, to, amount, note)

struct RefundCall {
    static constexpr const char* path = "/v1/refund";
    using Reply = Totals;
    std::string job;
    ledger::Period period;
    std::string note;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefundCall, job, period, note)

struct CorrectCall {
    static constexpr const char* path = "/v1/correct";
    using Reply = bool;
    ledger::Budget budget;
    ledger::Allowance change;
    bool of_use = false; ///< on the last day of the period, or today
    std::string note;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CorrectCall, budget, change, of_use, note)

/// Settling and auditing go a day at a time, so that no reply of slurmdbd is huge.
struct Survey {
    ledger::Day first; ///< the first day that is charged
    ledger::Day today;
    std::vector<std::string> findings; ///< about the file itself
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, first, today, findings)

struct SurveyCall {
    static constexpr const char* path = "/v1/survey";
    using Reply = Survey;
    bool check_file = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SurveyCall, check_file)

struct SettleCall {
    static constexpr const char* path = "/v1/settle";
    using Reply = std::size_t; ///< the runs that added to the ledger
    ledger::Day day;
    bool as_history = false; ///< even if it is before the first that has been charged so far
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SettleCall, day, as_history)

struct Audit {
    std::size_t runs = 0;
    std::vector<std::string> findings;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Audit, runs, findings)

struct AuditCall {
    static constexpr const char* path = "/v1/audit";
    using Reply = Audit;
    ledger::Day day;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AuditCall, day)

/// Its reply is a copy of the ledger, not JSON.
inline constexpr const char* backup_path = "/v1/backup";

} // namespace mortise::budget
