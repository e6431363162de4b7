// Prometheus's end of the daemon.
#pragma once

#include "budget/admission/balances.hpp"
#include "status/metrics.hpp"

#include <memory>

namespace mortise::mortised {

status::Exposition budget_metrics(const Site& site, const budget::Balances& balances,
                                  std::chrono::seconds uptime);

class MetricsServer {
public:
    /// `address` is "PORT", on loopback, or "HOST:PORT".
    MetricsServer(const std::string& address, std::shared_ptr<const ShapeIndex> index);
    ~MetricsServer();

    /// What the main loop knows. The cluster itself is read only when somebody asks.
    void update(std::shared_ptr<const ShapeIndex> index, status::Exposition budgets);

private:
    class Routes;
    std::unique_ptr<Routes> routes_;
};

} // namespace mortise::mortised
