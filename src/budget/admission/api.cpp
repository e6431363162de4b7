#include "budget/admission/api.hpp"

#include "budget/protocol/json.hpp"
#include "util/json.hpp"

#include <nlohmann/json.hpp>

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

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Balance, granted, used, held)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BalanceLine, budget, unit, balance, burn_rate, runs_out, expires)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BalanceCall, project)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MembersCall, project)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StatementCall, selection)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Estimate, admitted, message, project, minutes, members, cost,
                                   available)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EstimateCall, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GrantCall, grants, dry_run)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TransferCall, from, to, amount, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RefundCall, job, period, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CorrectCall, budget, change, of_use, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, first, today, findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SurveyCall, check_file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SettleCall, day, as_history)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Audit, runs, findings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AuditCall, day)

template <typename Call>
std::string Codec<Call>::encode_call(const Call& call) {
    return dump(nlohmann::json(call));
}

template <typename Call>
Call Codec<Call>::decode_call(std::string_view text) {
    return nlohmann::json::parse(text).get<Call>();
}

template <typename Call>
std::string Codec<Call>::encode_reply(const Reply& reply) {
    return dump(nlohmann::json(reply));
}

template <typename Call>
typename Call::Reply Codec<Call>::decode_reply(std::string_view text) {
    return nlohmann::json::parse(text).get<Reply>();
}

template struct Codec<BalanceCall>;
template struct Codec<MembersCall>;
template struct Codec<StatementCall>;
template struct Codec<EstimateCall>;
template struct Codec<GrantCall>;
template struct Codec<TransferCall>;
template struct Codec<RefundCall>;
template struct Codec<CorrectCall>;
template struct Codec<SurveyCall>;
template struct Codec<SettleCall>;
template struct Codec<AuditCall>;

} // namespace mortise::budget
