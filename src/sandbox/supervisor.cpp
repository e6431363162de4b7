#include "sandbox/supervisor.hpp"

#include "os/local_socket.hpp"
#include "sandbox/daemons.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

namespace mortise::sandbox {
namespace {

class Supervisor {
public:
    Supervisor(StateDirectory directory, Blueprint blueprint)
        : directory_(std::move(directory)), blueprint_(std::move(blueprint)) {}

    void serve() {
        adopt_orphans();
        const Descriptor listener = listen_on(directory_.control_socket());
        for (bool serving = true; serving;) {
            const Descriptor* ready = wait_for_input({&signals_.descriptor(), &lease_, &listener});
            if (ready == &listener)
                serving = answer(accept_from(listener));
            else
                serving = ready != &lease_ && !signals_.take_stop();
            reap_children();
        }
    }

    void shut_down() {
        if (daemons_ && !lease_)
            logged([&] { daemons_->evict_jobs(); });
        if (daemons_)
            logged([&] { daemons_->stop(); });
        if (lease_)
            logged([&] { std::filesystem::remove_all(directory_.root()); });
    }

    /// One step that fails must not keep the next from cleaning up.
    static void logged(const std::function<void()>& step) noexcept {
        try {
            step();
        } catch (const std::exception& failure) {
            dprintf(STDERR_FILENO, "mortise: %s\n", failure.what());
        }
    }

private:
    /// False if the cluster is to stop.
    bool answer(Descriptor client) {
        const std::string request = receive_message(client);
        if (request == message::down) {
            awaiting_exit_ = std::move(client);
            return false;
        }
        if (request != message::up && request != message::lease)
            return true; // somebody only looked whether the cluster is up
        const Descriptor& requester =
            request == message::lease ? lease_ = std::move(client) : client;
        try {
            if (!daemons_) {
                end_stray_daemons(directory_);
                daemons_.emplace(directory_, blueprint_);
            }
            daemons_->start(signals_);
            has_been_ready_ = true;
            send_message(requester, message::ready);
        } catch (const std::exception& failure) {
            send_message(requester, failure.what());
        }
        return has_been_ready_;
    }

    StateDirectory directory_;
    Blueprint blueprint_;
    Signals signals_;
    std::optional<Daemons> daemons_;
    bool has_been_ready_ = false;
    Descriptor lease_;
    Descriptor awaiting_exit_;
};

/// Lets go of the caller's terminal, folder and files, so that `$(mortise up)` can return.
void detach(const StateDirectory& directory, const Descriptor& lock) {
    constexpr int kept = 3;
    setsid();
    for (const int number : {SIGHUP, SIGINT, SIGQUIT})
        signal(number, SIG_DFL); // a shell's & or nohup ignores them, and jobs would inherit that
    checked(chdir(directory.root().c_str()), "enter the state directory");
    checked(dup2(lock.number(), kept), "keep the lock");
    fcntl(kept, F_SETFD, FD_CLOEXEC);
    const auto log = directory.logs() / "supervisor.log";
    dup2(checked(open("/dev/null", O_RDONLY), "open /dev/null"), STDIN_FILENO);
    dup2(checked(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0644), "write " + log.string()),
         STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    closefrom(kept + 1);
}

} // namespace

void start_supervisor(const StateDirectory& directory, const Blueprint& blueprint,
                      Descriptor lock) {
    if (checked(fork(), "start the supervisor") != 0)
        return;
    Supervisor::logged([&] {
        detach(directory, lock);
        Supervisor supervisor(directory, blueprint);
        Supervisor::logged([&] { supervisor.serve(); });
        supervisor.shut_down();
        _exit(0);
    });
    _exit(1);
}

} // namespace mortise::sandbox
