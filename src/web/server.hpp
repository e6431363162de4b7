// The page's server. It answers only GET, and only below a secret path.
#pragma once

#include "web/watch.hpp"
#include "why/explanation.hpp"

#include <filesystem>

namespace mortise::web {

/// What the daemon tells this user. Each throws with a message for the page.
struct BudgetReports {
    std::function<std::string()> balances;
    /// As JSON, by day, of the last months.
    std::function<std::string(const std::string& project)> spending;
    /// As CSV.
    std::function<std::string(const std::string& project, const std::string& by)> statement;
    why::Overdrafts overdrafts;
};

struct Settings {
    unsigned port = 0;
    std::vector<std::string> hosts; ///< beside loopback's
    std::filesystem::path files;    ///< of the front end
    std::string user;
};

class Server {
public:
    Server(const Settings& settings, Watch::Reader read, BudgetReports budgets);
    ~Server();

    [[nodiscard]] std::string url() const;

private:
    class Routes;
    std::unique_ptr<Routes> routes_;
};

} // namespace mortise::web
