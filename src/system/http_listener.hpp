// What Mortise's three HTTP servers do alike.
#pragma once

#include "site/error.hpp"
#include "system/posix.hpp"

#include <httplib.h>

#include <thread>

namespace mortise {

/// Serves in threads of its own for as long as it lives.
class HttpListener {
public:
    /// Port 0 is any that is free. `remedy` is for a port that is not.
    HttpListener(httplib::Server& server, const std::string& host, unsigned port,
                 std::string_view remedy)
        : server_(&server) {
        server.set_keep_alive_max_count(1); // an idle connection would keep one of the few threads
        server.set_keep_alive_timeout(1);
        // The library's own choice would let a second program share the port.
        server.set_socket_options([this](int socket) {
            socket_ = socket;
            const int enable = 1;
            setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &enable, sizeof enable);
        });
        port_ = port == 0                                           ? server.bind_to_any_port(host)
                : server.bind_to_port(host, static_cast<int>(port)) ? static_cast<int>(port)
                                                                    : -1;
        if (port_ < 0)
            throw Error("cannot listen on port {} of {}: {}", port, host, remedy);
        listen(socket_, SOMAXCONN); // the library leaves room for five to wait
        thread_ = std::jthread([&server] { server.listen_after_bind(); });
        wait_until([&] { return server.is_running(); },
                   std::chrono::seconds(5)); // or stop() does nothing
    }

    ~HttpListener() { server_->stop(); }
    HttpListener(const HttpListener&) = delete;
    HttpListener& operator=(const HttpListener&) = delete;

    [[nodiscard]] int port() const { return port_; }

private:
    httplib::Server* server_;
    int socket_ = -1;
    int port_ = -1;
    std::jthread thread_;
};

/// Unlike set_content, it does not compress: the library's Brotli takes seconds for a megabyte.
inline void send_text(httplib::Response& response, std::string text, const char* type) {
    const std::size_t size = text.size();
    response.set_content_provider(
        size, type,
        [text = std::move(text)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
            // The library passes on a request's Range unchecked.
            return offset <= text.size() && length <= text.size() - offset &&
                   sink.write(text.data() + offset, length);
        });
}

} // namespace mortise
