// The site's prices and nodes as they have been, so that a change never reprices the past.
#pragma once

#include "budget/ledger/ledger.hpp"
#include "request/shapes.hpp"

#include <memory>

namespace mortise::ledger {

/// Makes the site's prices those of runs that start from now on, unless they are already.
void adopt_tariff(Ledger& ledger, Site site, Time now);

/// Keeps a copy of each in `folder`, and takes from there those that a restored ledger lacks.
void exchange_tariffs(Ledger& ledger, const std::filesystem::path& folder);

class Tariffs {
public:
    /// The one in force then. History from before the first gets the newest.
    static std::int64_t id_at(const Ledger& ledger, Time time);

    const ShapeIndex& get(const Ledger& ledger, std::int64_t id);

private:
    std::map<std::int64_t, ShapeIndex> loaded_;
};

} // namespace mortise::ledger
