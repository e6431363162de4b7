#include "submit/daemon_link.hpp"

#include "os/local_socket.hpp"
#include "submit/refusals.hpp"

namespace mortise {

std::optional<budget::Verdict> DaemonLink::ask(const Site& site, const budget::Question& question) {
    using namespace std::chrono_literals;
    const std::string text = encode(question);
    const std::scoped_lock lock(mutex_);
    if (is_late_ && wait_for_input({&connection_}, 0ms) == nullptr)
        return std::nullopt;
    if (std::exchange(is_late_, false))
        receive_message(connection_);
    if (!send_message(connection_, text)) {
        const auto connect = [socket = budget::plugin_socket(site.daemon.state)] {
            return connect_to(socket, Waiting::never);
        };
        connection_ = worker_.run(connect).value_or(Descriptor());
        if (!send_message(connection_, text))
            return std::nullopt;
    }
    is_late_ = wait_for_input({&connection_}, 250ms) == nullptr;
    const std::string answer = is_late_ ? "" : receive_message(connection_);
    return answer.empty() ? std::nullopt : std::optional(budget::decode_verdict(answer));
}

void DaemonLink::report_refusal(const Site& site, const char* reason) {
    worker_.run([socket = refusal_socket(site.daemon.state), reason] {
        const Descriptor connection = connect_to(socket, Waiting::never);
        return connection && send_message(connection, reason);
    });
}

} // namespace mortise
