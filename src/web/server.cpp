#include "web/server.hpp"

#include "os/http/http_server.hpp"
#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "util/strings.hpp"
#include "web/page_data.hpp"

#include <nlohmann/json.hpp>

#include <openssl/crypto.h>
#include <unistd.h>

namespace mortise::web {
namespace {

constexpr std::size_t largest_file = 16U << 20U;
constexpr const char* json_type = "application/json";
enum Status { moved = 301, refused = 400, not_found = 404 };

std::string new_token() {
    std::array<char, 16> bytes{};
    checked(getentropy(bytes.data(), bytes.size()), "make a token");
    return hex({bytes.data(), bytes.size()});
}

/// Without its port, which a tunnel changes.
std::string host_of(const httplib::Request& request) {
    const std::string host = lower_case(request.get_header_value("Host"));
    return host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':'));
}

} // namespace

class Server::Routes {
public:
    Routes(const Settings& settings, Watch::Reader read, BudgetReports budgets)
        : user_(settings.user), budgets_(std::move(budgets)), watch_(std::move(read)) {
        std::ranges::transform(settings.hosts, std::inserter(hosts_, hosts_.end()), lower_case);
        for (const auto& [path, name, type] :
             {std::tuple("", "index.html", "text/html; charset=utf-8"),
              {"main.js", "main.js", "text/javascript"},
              {"style.css", "style.css", "text/css"}})
            files_[path] = {read_file(settings.files / name, largest_file), type};
        server_.set_pre_routing_handler(
            [this](const httplib::Request& request, httplib::Response& response) {
                answer(request, response);
                return httplib::Server::HandlerResponse::Handled;
            });
        server_.start("127.0.0.1", settings.port, "give another --port");
    }

    [[nodiscard]] std::string url() const {
        return fmt::format("http://127.0.0.1:{}/{}/", server_.port(), token_);
    }

private:
    /// What follows the token. Whatever comes before it is a proxy's prefix.
    [[nodiscard]] std::optional<std::string_view> below_token(std::string_view path) const {
        for (const std::string_view part : split(path, "/"))
            if (part.size() == token_.size() &&
                CRYPTO_memcmp(part.data(), token_.data(), part.size()) == 0)
                return path.substr(static_cast<std::size_t>(part.data() - path.data()) +
                                   part.size());
        return std::nullopt;
    }

    void answer(const httplib::Request& request, httplib::Response& response) {
        response.set_header("Cache-Control", "no-store");
        response.set_header("Referrer-Policy", "no-referrer");
        response.set_header("X-Content-Type-Options", "nosniff");
        response.set_header(
            "Content-Security-Policy",
            "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
            "data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'");
        const auto path = below_token(request.path);
        if (!path || request.method != "GET" || !hosts_.contains(host_of(request))) {
            response.status = not_found;
        } else if (path->empty()) {
            // Without the slash, the page's relative links would lose the token.
            response.set_redirect(token_ + "/", moved);
        } else {
            try {
                route(std::string(path->substr(1)), request, response);
            } catch (const std::exception& failure) {
                response.status = refused;
                send_text(response, dump(Json{{"error", failure.what()}}), json_type);
            }
        }
    }

    void route(const std::string& path, const httplib::Request& request,
               httplib::Response& response) {
        const auto value = [&](const char* name) { return request.get_param_value(name); };
        if (const auto file = files_.find(path); file != files_.end()) {
            send_text(response, file->second.first, file->second.second);
        } else if (path == "api/map") {
            send_text(response, news(parse_count(value("known")).value_or(0)), json_type);
        } else if (path == "api/jobs") {
            send_text(response,
                      dump(jobs_of(*cluster(), {value("search"), value("state"), value("queue"),
                                                value("mine").empty() ? "" : user_,
                                                parse_count(value("offset")).value_or(0)})),
                      json_type);
        } else if (path == "api/why") {
            const auto now = cluster();
            send_text(
                response,
                dump(as_json(explain(*now, now->find_job(value("job")), budgets_.overdrafts))),
                json_type);
        } else if (path == "api/balances") {
            send_text(response, budgets_.balances(), json_type);
        } else if (path == "api/spending") {
            send_text(response, budgets_.spending(value("project")), json_type);
        } else if (path == "statement.csv") {
            send_text(response, budgets_.statement(value("project"), value("by")),
                      "text/csv; charset=utf-8");
            response.set_header("Content-Disposition", "attachment");
        } else {
            response.status = not_found;
        }
    }

    std::shared_ptr<const status::ClusterState> cluster() {
        const Sighting sighting = watch_.latest();
        if (!sighting.cluster)
            throw Error("{}", sighting.failure.empty() ? "slurmctld has not answered yet"
                                                       : sighting.failure);
        return sighting.cluster;
    }

    /// The map is left out if the page has that version.
    std::string news(std::uint64_t known) {
        const Sighting sighting = watch_.latest();
        const auto age =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - sighting.seen).count();
        return fmt::format(
            R"({{"user":{},"failure":{},"age":{},"interval":{},"version":{},"map":{}}})",
            dump(Json(user_)), dump(Json(sighting.failure)),
            sighting.map ? fmt::format("{:.1f}", age) : "null",
            std::chrono::duration<double>(sighting.interval).count(), sighting.version,
            sighting.map && sighting.version != known ? *sighting.map : "null");
    }

    std::string token_ = new_token();
    std::set<std::string> hosts_{"127.0.0.1", "localhost", "[::1]"};
    std::map<std::string, std::pair<std::string, const char*>> files_;
    std::string user_;
    BudgetReports budgets_;
    Watch watch_;
    HttpServer server_;
};

Server::Server(const Settings& settings, Watch::Reader read, BudgetReports budgets)
    : routes_(std::make_unique<Routes>(settings, std::move(read), std::move(budgets))) {}

Server::~Server() = default;

std::string Server::url() const {
    return routes_->url();
}

} // namespace mortise::web
