#include "submit/daemon_link.hpp"

#include "os/local_socket.hpp"
#include "submit/heartbeat.hpp"
#include "submit/refusals.hpp"

namespace mortise {

std::optional<budget::Verdict> DaemonLink::ask(const Site& site, const budget::Question& question) {
    return worker_
        .run([client = client_, socket = budget::plugin_socket(site.daemon.state), question] {
            return client->ask(socket, question);
        })
        .value_or(std::nullopt);
}

bool DaemonLink::is_at_work(const Site& site) {
    const auto now = std::chrono::steady_clock::now();
    if (now < at_work_until_.load())
        return true;
    const auto beats = [heartbeat = Heartbeat(site.daemon.state)] { return heartbeat.is_recent(); };
    if (!worker_.run(beats).value_or(false))
        return false;
    at_work_until_ = now + std::chrono::seconds(2);
    return true;
}

void DaemonLink::report_refusal(const Site& site, const char* reason) {
    worker_.run([socket = refusal_socket(site.daemon.state), reason] {
        const Descriptor connection = connect_to(socket, Waiting::never);
        return connection && send_message(connection, reason);
    });
}

} // namespace mortise
