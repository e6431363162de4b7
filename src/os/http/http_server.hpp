// What Mortise's three HTTP servers do alike.
#pragma once

#include <httplib.h>

#include <atomic>
#include <future>
#include <list>
#include <thread>

namespace mortise {

/// The library's server, with limits on all that a stranger can make it hold: it has none on the
/// number of connections, on a request's time, or on the size of its head.
class HttpServer final : public httplib::Server {
public:
    /// `body_bytes` is for the bodies of all requests at any one moment.
    explicit HttpServer(std::size_t body_bytes = 0);
    ~HttpServer() override;

    /// Serves in threads of its own for as long as it lives. Port 0 is any that is free. `remedy`
    /// is for a port that is not.
    void start(const std::string& host, unsigned port, std::string_view remedy);
    [[nodiscard]] int port() const { return port_; }

private:
    bool process_and_close_socket(socket_t socket) override;
    template <typename Stream>
    void answer(Stream& stream);

    std::atomic<std::int64_t> room_for_bodies_;
    int listener_ = -1;
    int port_ = -1;
    std::list<std::future<void>> connections_;
    std::jthread thread_;
};

/// Unlike set_content, it does not compress: the library's Brotli takes seconds for a megabyte.
void send_text(httplib::Response& response, std::string text, const char* type);

} // namespace mortise
