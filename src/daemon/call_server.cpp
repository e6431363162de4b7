#include "daemon/call_server.hpp"

#include "daemon/teller.hpp"
#include "site/error.hpp"
#include "slurm/controller.hpp"
#include "system/credential.hpp"

#include <httplib.h>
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

class CallServer::Routes {
public:
    Routes(const DaemonSettings& settings, Books& books, const Treasury& treasury)
        : books_(&books), treasury_(&treasury) {
        add<BalanceCall, StatementCall, EstimateCall, GrantCall, TransferCall, RefundCall,
            CorrectCall, SurveyCall, SettleCall, AuditCall>();
        route(backup_path,
              [](Teller& teller, const std::string& /*body*/, httplib::Response& response) {
                  send_file(teller.backup(), response);
              });
        server_.set_payload_max_length(largest_call);
        server_.set_keep_alive_max_count(1);
        server_.set_keep_alive_timeout(1);
        // The library's own choice would let a second daemon share the port.
        server_.set_socket_options([this](int socket) {
            listener_ = socket;
            const int enable = 1;
            setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &enable, sizeof enable);
        });
        const std::string host = settings.host.empty() ? "0.0.0.0" : settings.host;
        if (!server_.bind_to_port(host, static_cast<int>(settings.port)))
            throw Error("cannot listen on port {} of {}: set another port or host in [daemon]",
                        settings.port, host);
        listen(listener_, SOMAXCONN); // the library leaves room for five to wait
        thread_ = std::jthread([this] { server_.listen_after_bind(); });
        wait_until([&] { return server_.is_running(); },
                   std::chrono::seconds(5)); // or stop() does nothing
    }

    ~Routes() { server_.stop(); }
    Routes(const Routes&) = delete;
    Routes& operator=(const Routes&) = delete;

private:
    using Handler = std::function<void(Teller&, const std::string& body, httplib::Response&)>;

    template <typename... Calls>
    void add() {
        (route(Calls::path,
               [](Teller& teller, const std::string& body, httplib::Response& response) {
                   response.set_content(
                       dump(teller.serve(nlohmann::json::parse(body).get<Calls>())),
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
                Teller teller(*books_, *treasury_, access_.identify(uid));
                if (request.body.size() > largest_call_of_member)
                    teller.caller().must_be_operator();
                handler(teller, request.body, response);
            } catch (const std::exception& failure) {
                spdlog::debug("{} refused: {}", path, failure.what());
                response.status = refused;
                response.set_content(failure.what(), "text/plain");
            }
        });
    }

    Books* books_;
    const Treasury* treasury_;
    std::string munge_socket_ = slurm::Controller().configuration().munge_socket;
    int listener_ = -1;
    Access access_;
    httplib::Server server_;
    std::jthread thread_;
};

CallServer::CallServer(const DaemonSettings& settings, Books& books, const Treasury& treasury)
    : routes_(std::make_unique<Routes>(settings, books, treasury)) {}

CallServer::~CallServer() = default;

} // namespace mortise::mortised
