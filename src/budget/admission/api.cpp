#include "budget/admission/api.hpp"

#include "util/json.hpp"

#include <nlohmann/json.hpp>

/// A value that is absent is null.
template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    template <typename BasicJson>
    static void to_json(BasicJson& to, const std::optional<Value>& value) {
        to = value ? BasicJson(*value) : BasicJson();
    }
    template <typename BasicJson>
    static void from_json(const BasicJson& from, std::optional<Value>& value) {
        value = from.is_null() ? std::nullopt : std::optional(from.template get<Value>());
    }
};

template <>
struct nlohmann::adl_serializer<mortise::ledger::ReportCell> {
    static void to_json(json& to, const mortise::ledger::ReportCell& cell) {
        std::visit([&](const auto& value) { to = value; }, cell);
    }
    static void from_json(const json& from, mortise::ledger::ReportCell& cell) {
        if (from.is_string())
            cell = from.get<std::string>();
        else
            cell = from.get<mortise::Amount>();
    }
};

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

namespace mortise {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CostAccount, sum, reasons, savings)

} // namespace mortise

namespace mortise::ledger {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Period, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Budget, project, pool)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Terms, period, carry_over, shared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Allowance, terms, amount)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Grant, budget, allowance, note, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Selection, by, period, project, pool, user, job, as_invoice)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transfer, from, to, amount, period)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, columns, lines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DayFunds, day, granted, used, passed_up)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ending, day, lost)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline, pool, today, grants, days, ending)

} // namespace mortise::ledger

namespace mortise::budget {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Balance, granted, used, held, available)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BalanceLine, budget, unit, balance, shared, wanted, burn_rate,
                                   runs_out, expires, with_below, caps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BalanceCall, project, period)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Overview, above, below, timelines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OverviewCall, project)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HoldsCall, selection)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MembersCall, project)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StatementCall, selection)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Estimate, admitted, waits, message, project, minutes, members,
                                   cost, available, accounts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EstimateCall, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GrantCall, grants, dry_run)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TransferCall, transfer, note)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CapCall, budget, user, amount, note)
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
template struct Codec<OverviewCall>;
template struct Codec<HoldsCall>;
template struct Codec<MembersCall>;
template struct Codec<StatementCall>;
template struct Codec<EstimateCall>;
template struct Codec<GrantCall>;
template struct Codec<TransferCall>;
template struct Codec<CapCall>;
template struct Codec<RefundCall>;
template struct Codec<CorrectCall>;
template struct Codec<SurveyCall>;
template struct Codec<SettleCall>;
template struct Codec<AuditCall>;

} // namespace mortise::budget
