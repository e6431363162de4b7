// What `mortise` asks the daemon over HTTP. Each call is a POST of JSON to its path, with a
// credential of Slurm's that names the caller and seals the rest.
#pragma once

#include "budget/admission/balance_lines.hpp"
#include "budget/ledger/entries.hpp"
#include "budget/ledger/timeline.hpp"
#include "budget/pricing/cost_account.hpp"

namespace mortise::budget {

inline constexpr const char* credential_header = "X-Slurm-Credential";

struct BalanceCall {
    static constexpr const char* path = "/v1/balance";
    using Reply = std::vector<BalanceLine>;
    std::string project;   ///< empty for all that the caller may see
    ledger::Period period; ///< on its day that is nearest to today
};

/// One project, in the tree of accounts and over time.
struct Overview {
    std::vector<std::string> above; ///< the nearest first
    ledger::Parents below;          ///< as far as the caller may see them
    std::vector<ledger::Timeline> timelines;
};

struct OverviewCall {
    static constexpr const char* path = "/v1/overview";
    using Reply = Overview;
    std::string project;
};

struct HoldsCall {
    static constexpr const char* path = "/v1/holds";
    using Reply = ledger::Report;
    ledger::Selection selection;
};

/// The users of each project, as far as the caller may know them.
struct MembersCall {
    static constexpr const char* path = "/v1/members";
    using Reply = std::map<std::string, std::set<std::string>>;
    std::string project; ///< empty for all
};

struct StatementCall {
    static constexpr const char* path = "/v1/statement";
    using Reply = ledger::Report;
    ledger::Selection selection;
};

struct Estimate {
    bool admitted = false;
    bool waits = false;
    std::string message;
    std::string project;
    std::uint64_t minutes = 0;
    std::uint64_t members = 1;
    Cost cost;
    std::map<std::string, Amount> available;
    std::map<std::string, CostAccount> accounts;
};

struct EstimateCall {
    static constexpr const char* path = "/v1/estimate";
    using Reply = std::optional<Estimate>;
    std::string name;
};

struct GrantCall {
    static constexpr const char* path = "/v1/grant";
    using Reply = std::vector<bool>; ///< whether each is new
    std::vector<ledger::Grant> grants;
    bool dry_run = false;
};

struct TransferCall {
    static constexpr const char* path = "/v1/transfer";
    using Reply = bool;
    ledger::Transfer transfer;
    std::string note;
};

struct CapCall {
    static constexpr const char* path = "/v1/cap";
    using Reply = bool;
    ledger::Budget budget;
    std::string user;
    std::optional<Amount> amount; ///< none lifts it
    std::string note;
};

struct RefundCall {
    static constexpr const char* path = "/v1/refund";
    using Reply = std::map<ledger::Budget, Amount>;
    std::string job;
    ledger::Period period;
    std::string note;
};

struct CorrectCall {
    static constexpr const char* path = "/v1/correct";
    using Reply = bool;
    ledger::Budget budget;
    ledger::Allowance change;
    bool of_use = false; ///< on the last day of the period, or today
    std::string note;
};

/// Settling and auditing go a day at a time, so that no reply of slurmdbd is huge.
struct Survey {
    ledger::Day first; ///< the first day that is charged
    ledger::Day today;
    std::vector<std::string> findings; ///< about the file itself
};

struct SurveyCall {
    static constexpr const char* path = "/v1/survey";
    using Reply = Survey;
    bool check_file = false;
};

struct SettleCall {
    static constexpr const char* path = "/v1/settle";
    using Reply = std::size_t; ///< the runs that added to the ledger
    ledger::Day day;
    bool as_history = false; ///< even if it is before the first that has been charged so far
};

struct Audit {
    std::size_t runs = 0;
    std::vector<std::string> findings;
};

struct AuditCall {
    static constexpr const char* path = "/v1/audit";
    using Reply = Audit;
    ledger::Day day;
};

/// A call and its reply as JSON. api.cpp has one for each call, so that only it compiles that.
template <typename Call>
struct Codec {
    using Reply = typename Call::Reply;

    static std::string encode_call(const Call& call);
    static Call decode_call(std::string_view text);
    static std::string encode_reply(const Reply& reply);
    static Reply decode_reply(std::string_view text);
};

/// Its reply is a copy of the ledger, not JSON.
inline constexpr const char* backup_path = "/v1/backup";

} // namespace mortise::budget
