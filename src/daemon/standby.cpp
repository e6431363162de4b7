#include "daemon/standby.hpp"

#include "budget/ledger/lead.hpp"
#include "budget/ledger/opening.hpp"
#include "slurm/client/controller.hpp"

namespace mortise::mortised {

std::optional<ledger::Ledger> Standby::try_to_lead(const DaemonSettings& settings) {
    if (const ledger::Location location = ledger::location_of(settings); location.server) {
        bool leads = false;
        // slurmctld's plugin can ask only the daemon on its own host.
        const bool is_due = slurm::Controller().is_here();
        if (!failures_.attempt([&] {
                if (!connection_)
                    connection_.emplace(location, ledger::lead_timeout);
                leads = take_lead(*connection_, is_due);
            }))
            connection_.reset();
        else if (!leads && !std::exchange(has_waited_, true))
            spdlog::info("standing by, as another mortised writes {}", location.name());
        if (!leads)
            return std::nullopt;
        has_waited_ = false;
        spdlog::info("this daemon now writes {}", location.name());
    }
    return ledger::open_ledger(settings.state, std::exchange(connection_, std::nullopt),
                               slurm::Controller().configuration().cluster_name, ledger::now());
}

} // namespace mortise::mortised
