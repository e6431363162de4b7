#include "os/http/http_server.hpp"

#include "os/http/socket_deadline.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>

#include <atomic>

namespace mortise {
namespace {

using namespace std::chrono_literals;
using Fields = std::map<std::string, std::string>;

constexpr unsigned most_connections = 32; // further ones wait in the kernel
constexpr std::size_t largest_head = 64U << 10U;
constexpr unsigned most_idle_seconds = 5;
constexpr auto time_for_head = 2s;
constexpr auto time_for_body = 20s;

// Only under select does the library leave further connections waiting: under poll it closes them.
constexpr unsigned threading =
    MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;

/// A connection, which carries one request. The library's timeout never ends one that trickles.
struct Exchange {
    SocketDeadline deadline;
    bool has_head = false;
    std::string body;
};

Fields fields_of(MHD_Connection* connection, MHD_ValueKind kind) {
    Fields fields;
    MHD_get_connection_values(
        connection, kind,
        [](void* found, MHD_ValueKind its_kind, const char* name, const char* value) {
            static_cast<Fields*>(found)->emplace(its_kind == MHD_HEADER_KIND ? lower_case(name)
                                                                             : name,
                                                 value != nullptr ? value : "");
            return MHD_YES;
        },
        &fields);
    return fields;
}

MHD_Result queue(MHD_Connection* connection, HttpResponse response) {
    const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> reply(
        response.file
            ? MHD_create_response_from_fd64(
                  std::filesystem::file_size(response.file.path()),
                  checked(fcntl(response.file.number(), F_DUPFD_CLOEXEC, 0), "send a file"))
            : MHD_create_response_from_buffer(response.body.size(), response.body.data(),
                                              MHD_RESPMEM_MUST_COPY),
        MHD_destroy_response);
    if (!reply)
        return MHD_NO;
    response.headers["Connection"] = "close";
    if (!response.type.empty())
        response.headers["Content-Type"] = response.type;
    for (const auto& [name, value] : response.headers)
        MHD_add_response_header(reply.get(), name.c_str(), value.c_str());
    return MHD_queue_response(connection, response.status, reply.get());
}

} // namespace

struct HttpServer::State {
    Handler handler;
    std::size_t most_body_bytes = 0;
    std::atomic<std::size_t> body_bytes = 0;
    /// Last, so that its threads end before the rest goes.
    std::unique_ptr<MHD_Daemon, decltype(&MHD_stop_daemon)> daemon{nullptr, MHD_stop_daemon};

    static void on_connection(void* state, MHD_Connection* connection, void** context,
                              MHD_ConnectionNotificationCode event) noexcept try {
        if (event == MHD_CONNECTION_NOTIFY_STARTED) {
            *context = new Exchange{SocketDeadline(
                MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                time_for_head)};
        } else if (const std::unique_ptr<Exchange> exchange{static_cast<Exchange*>(*context)}) {
            static_cast<State*>(state)->body_bytes -= exchange->body.size();
        }
    } catch (const std::exception&) {
        // There is no thread for its deadline, so on_request closes it.
    }

    /// Called after the head, with each piece of the body, and at its end. MHD_NO cuts it off.
    static MHD_Result on_request(void* state, MHD_Connection* connection, const char* path,
                                 const char* method, const char* /*version*/, const char* piece,
                                 std::size_t* size, void** /*request*/) noexcept try {
        State& self = *static_cast<State*>(state);
        auto* exchange = static_cast<Exchange*>(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
                ->socket_context);
        if (exchange == nullptr)
            return MHD_NO;
        if (!std::exchange(exchange->has_head, true) && self.most_body_bytes > 0) {
            exchange->deadline.renew(time_for_body);
            return MHD_YES;
        }
        if (const std::size_t count = std::exchange(*size, 0); count > 0) {
            exchange->body.append(piece, count);
            return (self.body_bytes += count) <= self.most_body_bytes ? MHD_YES : MHD_NO;
        }
        exchange->deadline.lift();
        return queue(connection, self.answer({method, path, fields_of(connection, MHD_HEADER_KIND),
                                              fields_of(connection, MHD_GET_ARGUMENT_KIND),
                                              std::exchange(exchange->body, {})}));
    } catch (const std::exception&) {
        return MHD_NO;
    }

    HttpResponse answer(const HttpRequest& request) {
        HttpResponse response{.status = HttpResponse::failed};
        try {
            response = handler(request);
        } catch (const std::exception&) {
        }
        body_bytes -= request.body.size();
        return response;
    }
};

std::string HttpRequest::header(std::string_view name) const {
    const auto found = headers.find(lower_case(name));
    return found != headers.end() ? found->second : "";
}

std::string HttpRequest::parameter(const std::string& name) const {
    const auto found = parameters.find(name);
    return found != parameters.end() ? found->second : "";
}

HttpServer::HttpServer(const Settings& settings, Handler handler)
    : state_(new State{std::move(handler), settings.body_bytes}) {
    const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    // A host that does not resolve leaves no address to try.
    std::ignore = getaddrinfo(settings.host.empty() ? nullptr : settings.host.c_str(),
                              std::to_string(settings.port).c_str(), &hints, &found);
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
    for (const addrinfo* at = found; at != nullptr && !state_->daemon; at = at->ai_next)
        // clang-format off
        state_->daemon.reset(MHD_start_daemon(
            threading | (at->ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : MHD_NO_FLAG),
            static_cast<std::uint16_t>(settings.port), nullptr, nullptr,
            State::on_request, state_.get(),
            MHD_OPTION_SOCK_ADDR, at->ai_addr,
            MHD_OPTION_CONNECTION_LIMIT, most_connections,
            MHD_OPTION_CONNECTION_MEMORY_LIMIT, largest_head,
            MHD_OPTION_CONNECTION_TIMEOUT, most_idle_seconds,
            MHD_OPTION_NOTIFY_CONNECTION, &State::on_connection, state_.get(),
            MHD_OPTION_END));
    // clang-format on
    if (!state_->daemon)
        throw Error("cannot listen on port {} of {}: {}", settings.port, settings.host,
                    settings.remedy);
}

HttpServer::~HttpServer() = default;

unsigned HttpServer::port() const {
    return MHD_get_daemon_info(state_->daemon.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
}

} // namespace mortise
