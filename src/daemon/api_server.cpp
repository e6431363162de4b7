#include "daemon/api_server.hpp"

#include "daemon/api_handlers.hpp"
#include "os/credential.hpp"
#include "os/http/http_server.hpp"
#include "slurm/client/controller.hpp"
#include "util/error.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {
namespace {

using namespace budget;

constexpr std::size_t largest_call = 16U << 20U;
constexpr std::size_t largest_call_of_member = 16U << 10U;
constexpr int refused = 400;

void send_file(Descriptor file, httplib::Response& response) {
    const auto shared = std::make_shared<Descriptor>(std::move(file));
    response.set_content_provider(
        std::filesystem::file_size(shared->path()), "application/vnd.sqlite3",
        [shared](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
            std::array<char, 1U << 16U> buffer{};
            const ssize_t size = pread(shared->number(), buffer.data(),
                                       std::min(length, buffer.size()), static_cast<off_t>(offset));
            return size > 0 && sink.write(buffer.data(), static_cast<std::size_t>(size));
        });
}

} // namespace

class ApiServer::Routes {
public:
    Routes(const DaemonSettings& settings, LedgerWriter& writer, const Balances& balances)
        : writer_(&writer), balances_(&balances) {
        add<BalanceCall, MembersCall, StatementCall, EstimateCall, GrantCall, TransferCall,
            RefundCall, CorrectCall, SurveyCall, SettleCall, AuditCall>();
        route(backup_path,
              [](ApiHandlers& handlers, const std::string& /*body*/, httplib::Response& response) {
                  send_file(handlers.backup(), response);
              });
        server_.set_payload_max_length(largest_call);
        server_.start(settings.host.empty() ? "0.0.0.0" : settings.host, settings.port,
                      "set another port or host in [daemon]");
    }

private:
    using Handler = std::function<void(ApiHandlers&, const std::string& body, httplib::Response&)>;

    template <typename... Calls>
    void add() {
        (route(Calls::path,
               [](ApiHandlers& handlers, const std::string& body, httplib::Response& response) {
                   response.set_content(
                       Codec<Calls>::encode_reply(handlers.serve(Codec<Calls>::decode_call(body))),
                       "application/json");
               }),
         ...);
    }

    void route(const std::string& path, const Handler& handler) {
        server_.Post(path, [=, this](const httplib::Request& request, httplib::Response& response) {
            try {
                const uid_t uid =
                    check_credential(munge_socket_, request.get_header_value(credential_header),
                                     path + request.body);
                ApiHandlers handlers(*writer_, *balances_, access_.identify(uid));
                if (request.body.size() > largest_call_of_member)
                    handlers.caller().must_be_operator();
                handler(handlers, request.body, response);
            } catch (const std::exception& failure) {
                spdlog::debug("{} refused: {}", path, failure.what());
                response.status = refused;
                response.set_content(failure.what(), "text/plain");
            }
        });
    }

    LedgerWriter* writer_;
    const Balances* balances_;
    std::string munge_socket_ = slurm::Controller().configuration().munge_socket;
    Access access_;
    HttpServer server_{largest_call};
};

ApiServer::ApiServer(const DaemonSettings& settings, LedgerWriter& writer, const Balances& balances)
    : routes_(std::make_unique<Routes>(settings, writer, balances)) {}

ApiServer::~ApiServer() = default;

} // namespace mortise::mortised
