// Charging the runs that have ended.
#pragma once

#include "budget/ledger/run.hpp"
#include "budget/ledger/tariffs.hpp"

namespace mortise::ledger {

class Settlement {
public:
    Settlement(Ledger& ledger, Tariffs& tariffs, Overtime overtime);

    /// Reading a run again changes nothing, unless slurmdbd has changed its record, as it does
    /// after a crash of the controller: then the difference is added. True if it added anything.
    bool charge(const Run& run, Time now);
    /// For a run as slurmctld listed it, which gives way to any record of slurmdbd's.
    bool charge_unreported(const Run& run, Time now);

    /// Where the ledger and `runs` disagree about those that ended from `first` to `last`.
    std::vector<std::string> audit(const std::vector<Run>& runs, Time first, Time last);

private:
    struct Record {
        std::int64_t id = 0; ///< zero if the run is new
        std::string fingerprint;
        std::int64_t tariff = 0;
        std::chrono::seconds overtime{};
    };

    [[nodiscard]] Record record_of(const Run& run) const;
    /// What the ledger lacks of the run's price. A new run that is free lacks a charge of nothing.
    std::vector<Charge> shortfall(const Run& run, const Record& record);

    Ledger* ledger_;
    Tariffs* tariffs_;
    Overtime overtime_;
    Time charged_from_;
};

} // namespace mortise::ledger
