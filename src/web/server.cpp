#include "web/server.hpp"

#include "os/http/http_server.hpp"
#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "util/strings.hpp"
#include "web/job_rows.hpp"
#include "why/wording.hpp"

#include <nlohmann/json.hpp>

#include <openssl/crypto.h>
#include <unistd.h>

namespace mortise::web {
namespace {

constexpr std::size_t largest_file = 16U << 20U;
constexpr const char* json_type = "application/json";

std::string new_token() {
    std::array<char, 16> bytes{};
    checked(getentropy(bytes.data(), bytes.size()), "make a token");
    return hex({bytes.data(), bytes.size()});
}

/// Without its port, which a tunnel changes.
std::string host_of(const HttpRequest& request) {
    const std::string host = lower_case(request.header("Host"));
    return host.substr(0, host.starts_with('[') ? host.find(']') + 1 : host.find(':'));
}

/// With what keeps a browser from storing it, passing its address on, or running anything else.
HttpResponse guarded(HttpResponse response) {
    response.headers.insert(
        {{"Cache-Control", "no-store"},
         {"Referrer-Policy", "no-referrer"},
         {"X-Content-Type-Options", "nosniff"},
         {"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
          "data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"}});
    return response;
}

} // namespace

class Server::Routes {
public:
    Routes(const Settings& settings, Watch::Reader read, Reports reports)
        : user_(settings.user), reports_(std::move(reports)), watch_(std::move(read)) {
        std::ranges::transform(settings.hosts, std::inserter(hosts_, hosts_.end()), lower_case);
        for (const auto& [path, name, type] :
             {std::tuple("", "index.html", "text/html; charset=utf-8"),
              {"main.js", "main.js", "text/javascript"},
              {"style.css", "style.css", "text/css"}})
            files_[path] = {read_file(settings.files / name, largest_file), type};
        server_.emplace(HttpServer::Settings{"127.0.0.1", settings.port, "give another --port"},
                        [this](const HttpRequest& request) { return guarded(answer(request)); });
    }

    [[nodiscard]] std::string url() const {
        return fmt::format("http://127.0.0.1:{}/{}/", server_->port(), token_);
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

    HttpResponse answer(const HttpRequest& request) try {
        const auto path = below_token(request.path);
        if (!path || request.method != "GET" || !hosts_.contains(host_of(request)))
            return {.status = HttpResponse::not_found};
        if (path->empty()) // without the slash, the page's relative links would lose the token
            return {.status = HttpResponse::moved, .headers = {{"Location", token_ + "/"}}};
        return route(std::string(path->substr(1)), request);
    } catch (const std::exception& failure) {
        return {dump(Json{{"error", failure.what()}}), json_type, HttpResponse::refused};
    }

    HttpResponse route(const std::string& path, const HttpRequest& request) {
        const auto value = [&](const char* name) { return request.parameter(name); };
        if (const auto file = files_.find(path); file != files_.end())
            return {file->second.first, file->second.second};
        if (path == "api/map")
            return {news(parse_count(value("known")).value_or(0)), json_type};
        if (path == "api/jobs")
            return {dump(jobs_of(*cluster(),
                                 {value("search"), value("state"), value("queue"), value("user"),
                                  parse_count(value("offset")).value_or(0)})),
                    json_type};
        if (path == "api/why") {
            const auto now = cluster();
            return {dump(as_json(explain(*now, now->find_job(value("job")), reports_.sources))),
                    json_type};
        }
        if (path == "api/balances")
            return {reports_.balances(), json_type};
        if (path == "api/overview")
            return {reports_.overview(value("project")), json_type};
        if (path == "statement.csv")
            return {.body = reports_.statement(value("project"), value("by")),
                    .type = "text/csv; charset=utf-8",
                    .headers = {{"Content-Disposition", "attachment"}}};
        return {.status = HttpResponse::not_found};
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
            R"({{"user":{},"failure":{},"age":{},"seen":{},"interval":{},"version":{},"map":{}}})",
            dump(Json(user_)), dump(Json(sighting.failure)),
            sighting.map ? fmt::format("{:.1f}", age) : "null",
            dump(Json(sighting.cluster
                          ? why::clock_text(sighting.cluster->snapshot().now, std::time(nullptr))
                          : "")),
            std::chrono::duration<double>(sighting.interval).count(), sighting.version,
            sighting.map && sighting.version != known ? *sighting.map : "null");
    }

    std::string token_ = new_token();
    std::set<std::string> hosts_{"127.0.0.1", "localhost", "[::1]"};
    std::map<std::string, std::pair<std::string, const char*>> files_;
    std::string user_;
    Reports reports_;
    Watch watch_;
    std::optional<HttpServer> server_;
};

Server::Server(const Settings& settings, Watch::Reader read, Reports reports)
    : routes_(std::make_unique<Routes>(settings, std::move(read), std::move(reports))) {}

Server::~Server() = default;

std::string Server::url() const {
    return routes_->url();
}

} // namespace mortise::web
