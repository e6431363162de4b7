// The page's server. It answers only GET, and only below a secret path.
#pragma once

#include "web/watch.hpp"
#include "why/explanation.hpp"

#include <filesystem>

namespace mortise::web {

/// What is asked only for the page that wants it. Each throws with a message for that page.
struct Reports {
    std::function<std::string()> balances;
    std::function<std::string(const std::string& project)> overview;
    /// As CSV.
    std::function<std::string(const std::string& project, const std::string& by)> statement;
    why::Sources sources;
};

struct Settings {
    unsigned port = 0;
    std::vector<std::string> hosts; ///< beside loopback's
    std::filesystem::path files;    ///< of the front end
    std::string user;
};

class Server {
public:
    Server(const Settings& settings, Watch::Reader read, Reports reports);
    ~Server();

    [[nodiscard]] std::string url() const;

private:
    class Routes;
    std::unique_ptr<Routes> routes_;
};

} // namespace mortise::web
