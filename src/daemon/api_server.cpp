#include "daemon/api_server.hpp"

#include "daemon/api_handlers.hpp"
#include "os/http/http_server.hpp"
#include "slurm/client/credential.hpp"
#include "util/error.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {
namespace {

using namespace budget;

constexpr std::size_t largest_call = 16U << 20U;
constexpr std::size_t largest_call_of_member = 16U << 10U;

template <typename Call>
HttpResponse serve_call(ApiHandlers& handlers, const std::string& body) {
    return {Codec<Call>::encode_reply(handlers.serve(Codec<Call>::decode_call(body))),
            "application/json"};
}

HttpResponse serve_backup(ApiHandlers& handlers, const std::string& /*body*/) {
    return {.type = "application/vnd.sqlite3", .file = handlers.backup()};
}

template <typename... Calls>
std::map<std::string, decltype(&serve_backup)> routes_with() {
    return {{backup_path, serve_backup}, {Calls::path, serve_call<Calls>}...};
}

const auto routes = routes_with<BalanceCall, OverviewCall, HoldsCall, CapCall, MembersCall,
                                StatementCall, EstimateCall, GrantCall, TransferCall, RefundCall,
                                CorrectCall, SurveyCall, SettleCall, AuditCall>();

} // namespace

class ApiServer::Routes {
public:
    Routes(const DaemonSettings& settings, LedgerWriter& writer, const Balances& balances)
        : writer_(&writer), balances_(&balances),
          server_({settings.host.empty() ? "0.0.0.0" : settings.host, settings.port,
                   "set another port or host in [daemon]", largest_call},
                  [this](const HttpRequest& request) { return answer(request); }) {}

private:
    HttpResponse answer(const HttpRequest& request) try {
        const auto route = routes.find(request.path);
        if (request.method != "POST" || route == routes.end())
            return {.status = HttpResponse::not_found};
        if (!writer_->leads())
            return {.status = HttpResponse::elsewhere};
        const uid_t uid =
            slurm::check_credential(request.header(credential_header), request.path + request.body);
        ApiHandlers handlers(*writer_, *balances_, access_.identify(uid));
        if (request.body.size() > largest_call_of_member)
            handlers.caller().must_be_operator();
        return route->second(handlers, request.body);
    } catch (const std::exception& failure) {
        spdlog::debug("{} refused: {}", request.path, failure.what());
        return {failure.what(), "text/plain", HttpResponse::refused};
    }

    LedgerWriter* writer_;
    const Balances* balances_;
    Access access_;
    HttpServer server_;
};

ApiServer::ApiServer(const DaemonSettings& settings, LedgerWriter& writer, const Balances& balances)
    : routes_(std::make_unique<Routes>(settings, writer, balances)) {}

ApiServer::~ApiServer() = default;

} // namespace mortise::mortised
