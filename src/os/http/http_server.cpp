#include "os/http/http_server.hpp"

#include "os/posix.hpp"
#include "util/error.hpp"

#include <poll.h>

namespace mortise {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t most_connections = 32; // further ones wait in the kernel
constexpr std::size_t largest_head = 64U << 10U;
constexpr auto time_for_head = 2s;
constexpr auto time_for_body = 20s;
constexpr auto time_for_write = 5s;

/// Leaves each connection to the thread that accepted it.
class NoQueue : public httplib::TaskQueue {
public:
    using Accepted = decltype(std::declval<TaskQueue&>().enqueue({})); // void in old releases

    Accepted enqueue(std::function<void()> task) override {
        task();
        return static_cast<Accepted>(true);
    }
    void shutdown() override {}
};

/// A socket whose reads fail once a request is past a limit.
class Connection : public httplib::Stream {
public:
    Connection(int socket, std::atomic<std::int64_t>& room) : socket_(socket), room_(&room) {}
    ~Connection() override { *room_ += body_size_; }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    void end_head() {
        is_in_body_ = true;
        deadline_ = Clock::now() + time_for_body;
    }

    ssize_t read(char* data, std::size_t size) override {
        if (unread_.empty() && !receive())
            return -1;
        const std::size_t count = unread_.copy(data, size);
        unread_.remove_prefix(count);
        if (!is_in_body_)
            return (head_size_ += count) <= largest_head ? static_cast<ssize_t>(count) : -1;
        const auto taken = static_cast<std::int64_t>(count);
        body_size_ += taken;
        return (*room_ -= taken) >= 0 ? taken : -1;
    }

    ssize_t write(const char* data, std::size_t size) override {
        return wait_writable() ? send(socket_.number(), data, size, MSG_NOSIGNAL) : -1;
    }

    [[nodiscard]] bool is_readable() const override { return wait_readable(); }
    void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
    void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
    [[nodiscard]] socket_t socket() const override { return socket_.number(); }

    // Each release of the library asks for some of these.
    // NOLINTBEGIN(*-override)
    [[nodiscard]] bool is_writable() const { return wait_writable(); }
    [[nodiscard]] bool wait_readable() const {
        return !unread_.empty() || is_ready(POLLIN, deadline_ - Clock::now());
    }
    [[nodiscard]] bool wait_writable() const { return is_ready(POLLOUT, time_for_write); }
    [[nodiscard]] std::time_t duration() const { return 0; }
    // NOLINTEND(*-override)

private:
    [[nodiscard]] bool is_ready(short event, Clock::duration patience) const {
        pollfd watched{.fd = socket_.number(), .events = event};
        return patience > 0s && poll(&watched, 1, static_cast<int>(patience / 1ms)) > 0;
    }

    bool receive() {
        const ssize_t size =
            wait_readable() ? recv(socket_.number(), buffer_.data(), buffer_.size(), 0) : 0;
        unread_ = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
        return !unread_.empty();
    }

    Descriptor socket_;
    std::atomic<std::int64_t>* room_;
    Clock::time_point deadline_ = Clock::now() + time_for_head;
    bool is_in_body_ = false;
    std::size_t head_size_ = 0;
    std::int64_t body_size_ = 0;
    std::array<char, 1U << 14U> buffer_{};
    std::string_view unread_;
};

} // namespace

HttpServer::HttpServer(std::size_t body_bytes)
    : room_for_bodies_(static_cast<std::int64_t>(body_bytes)) {
    new_task_queue = [] { return new NoQueue; };
    // The library's own choice would let a second program share the port.
    set_socket_options([this](int socket) {
        listener_ = socket;
        const int enable = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &enable, sizeof enable);
    });
}

HttpServer::~HttpServer() {
    stop();
}

void HttpServer::start(const std::string& host, unsigned port, std::string_view remedy) {
    if (port == 0)
        port_ = bind_to_any_port(host);
    else if (bind_to_port(host, static_cast<int>(port)))
        port_ = static_cast<int>(port);
    if (port_ < 0)
        throw Error("cannot listen on port {} of {}: {}", port, host, remedy);
    ::listen(listener_, SOMAXCONN); // the library leaves room for five to wait
    thread_ = std::jthread([this] { listen_after_bind(); });
    wait_until([&] { return is_running(); }, 5s); // or stop() does nothing
}

/// A template, so that only the call that this release of the library has is compiled.
template <typename Stream>
void HttpServer::answer(Stream& stream) {
    bool closed = false;
    const auto after_head = [&](httplib::Request& request) {
        stream.end_head();
        request.headers.erase("Content-Encoding"); // a body could inflate past any limit
    };
    if constexpr (requires { process_request(stream, true, closed, after_head); })
        process_request(stream, true, closed, after_head);
    else
        process_request(stream, "", 0, "", 0, true, closed, after_head);
}

bool HttpServer::process_and_close_socket(socket_t socket) {
    const auto has_room = [this] {
        connections_.remove_if(
            [](const auto& one) { return one.wait_for(0s) == std::future_status::ready; });
        return connections_.size() < most_connections;
    };
    while (!wait_until(has_room, 1s)) {
    }
    connections_.push_back(std::async(std::launch::async, [this, socket] {
        Connection connection(socket, room_for_bodies_);
        answer(connection);
    }));
    return true;
}

void send_text(httplib::Response& response, std::string text, const char* type) {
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
