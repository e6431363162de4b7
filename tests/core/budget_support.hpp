#pragma once

#include "budget/ledger/run.hpp"
#include "site/site_file.hpp"
#include "support.hpp"

namespace mortise {

using namespace std::chrono_literals;

inline ShapeIndex budgets_site() {
    return ShapeIndex(load_site(MORTISE_SOURCE_FOLDER "/examples/budgets.toml"));
}

inline ledger::Day on(std::string_view date) {
    return ledger::parse_period(date).first;
}

inline ledger::Time at(std::string_view date, std::chrono::seconds time_of_day = 12h) {
    return ledger::start_of(on(date)) + time_of_day.count();
}

inline Allocation gpus_on(const std::string& node, std::uint64_t gpus) {
    return {node, 8, 1024, {{"gpu", "", gpus}}};
}

} // namespace mortise
