#pragma once

#include <sys/socket.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace mortise {

/// Shuts a socket down when its time is up. The socket must stay open for as long as this lives.
class SocketDeadline {
public:
    SocketDeadline(int socket, std::chrono::seconds patience) : socket_(socket) { renew(patience); }

    void renew(std::chrono::seconds patience) {
        timer_ = std::jthread([socket = socket_, patience](const std::stop_token& stop) {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            // Its result cannot tell a timeout from a stop that comes as the wait begins.
            std::condition_variable_any().wait_for(lock, stop, patience, [] { return false; });
            if (!stop.stop_requested())
                shutdown(socket, SHUT_RDWR);
        });
    }

    void lift() { timer_ = {}; }

private:
    int socket_;
    std::jthread timer_;
};

} // namespace mortise
