#include "os/local_socket.hpp"

#include "util/error.hpp"

namespace mortise {

Descriptor new_socket(int family, int type) {
    return Descriptor(checked(socket(family, type | SOCK_CLOEXEC, 0), "make a socket"));
}

sockaddr_un local_address(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(std::data(address.sun_path), sizeof address.sun_path - 1);
    return address;
}

Descriptor listen_on(const std::filesystem::path& socket) {
    if (socket.string().size() >= sizeof(sockaddr_un::sun_path))
        throw Error("{} is too long for a socket: choose a shorter folder", socket.string());
    std::filesystem::remove(socket);
    Descriptor listener = new_socket(AF_UNIX, SOCK_SEQPACKET);
    checked(attach(bind, listener, local_address(socket)), "bind " + socket.string());
    std::filesystem::permissions(socket, std::filesystem::perms{0600});
    checked(listen(listener.number(), SOMAXCONN), "listen on " + socket.string());
    return listener;
}

Descriptor accept_from(const Descriptor& listener) {
    return Descriptor(accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC));
}

Descriptor connect_to(const std::filesystem::path& socket, Waiting waiting) {
    Descriptor connection =
        new_socket(AF_UNIX, SOCK_SEQPACKET | (waiting == Waiting::never ? SOCK_NONBLOCK : 0));
    if (attach(connect, connection, local_address(socket)) == 0)
        return connection;
    if (errno == EACCES)
        throw Error("{} belongs to another user: only its owner can use it", socket.string());
    return Descriptor();
}

bool send_message(const Descriptor& connection, std::string_view message) {
    return send(connection.number(), message.data(), message.size(), MSG_NOSIGNAL) >= 0;
}

std::string receive_message(const Descriptor& connection) {
    const auto length = recv(connection.number(), nullptr, 0, MSG_PEEK | MSG_TRUNC);
    std::string message(static_cast<std::size_t>(std::max<ssize_t>(length, 0)), '\0');
    if (length > 0 && recv(connection.number(), message.data(), message.size(), 0) != length)
        message.clear();
    return message;
}

pid_t peer_of(const Descriptor& connection) {
    ucred peer{};
    socklen_t length = sizeof peer;
    checked(getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &length),
            "identify the other end of a socket");
    return peer.pid;
}

} // namespace mortise
