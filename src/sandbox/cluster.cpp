#include "sandbox/cluster.hpp"

#include "os/local_socket.hpp"
#include "sandbox/daemons.hpp"
#include "sandbox/supervisor.hpp"
#include "sandbox/sweeper.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <csignal>

namespace mortise::sandbox {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto supervisor_patience = 90s; // longer than all the steps of a shutdown together

/// A request to a supervisor, whose answer may still be on its way.
class Session {
public:
    /// Starts a supervisor if the directory has none.
    Session(const StateDirectory& directory, const Blueprint& blueprint) {
        bool started = false;
        wait_until(
            [&] {
                if (Descriptor lock = started ? Descriptor() : directory.try_lock()) {
                    start_supervisor(directory, blueprint, std::move(lock));
                    started = true;
                }
                connection_ = connect_to(directory.control_socket());
                return static_cast<bool>(connection_);
            },
            supervisor_patience);
        if (!connection_)
            throw Error("the supervisor does not answer: see {}/supervisor.log",
                        directory.logs().string());
        supervisor_ = ProcessId::of(peer_of(connection_));
        is_new_ = started;
    }

    explicit Session(Descriptor connection)
        : connection_(std::move(connection)), supervisor_(ProcessId::of(peer_of(connection_))) {}

    [[nodiscard]] const Descriptor& connection() const { return connection_; }

    void expect_ready() {
        const std::string answer = receive_message(connection_);
        if (answer == message::ready)
            return;
        if (is_new_)
            hang_up(); // a cluster that never came up is being taken down
        throw Error("{}", answer.empty() ? "the cluster stopped while it was starting" : answer);
    }

    void interrupt() const {
        if (supervisor_ && supervisor_->is_running())
            kill(supervisor_->pid, SIGTERM);
    }

    /// Closes the connection, and waits for a supervisor that has reason to end.
    void hang_up() {
        connection_ = Descriptor();
        if (supervisor_ &&
            !wait_until([&] { return !supervisor_->is_running(); }, supervisor_patience))
            throw Error("the cluster's supervisor, process {}, did not stop", supervisor_->pid);
    }

private:
    Descriptor connection_;
    std::optional<ProcessId> supervisor_;
    bool is_new_ = false;
};

Environment command_environment(const StateDirectory& directory) {
    Environment environment = current_environment();
    // Inside a job of another cluster, srun would take that job for its own.
    if (environment.contains("SLURM_JOB_ID"))
        std::erase_if(environment,
                      [](const auto& entry) { return entry.first.starts_with("SLURM"); });
    for (const auto& [name, value] : client_variables(directory))
        environment[name] = value;
    return environment;
}

int status_for(const signalfd_siginfo& signal) {
    return 128 + static_cast<int>(signal.ssi_signo);
}

int wait_for_command(pid_t command, const Signals& signals) {
    while (true) {
        wait_for_input({&signals.descriptor()});
        if (const auto stop = signals.take_stop()) {
            if (stop->ssi_code != SI_KERNEL) // a terminal has told the command itself
                kill(command, static_cast<int>(stop->ssi_signo));
            wait_until([&] { return reap_children().contains(command); }, 2s);
            return status_for(*stop);
        }
        if (const auto ended = reap_children(); ended.contains(command))
            return ended.at(command);
    }
}

} // namespace

int run(const std::optional<Blueprint>& given, const std::vector<std::string>& command) {
    const Blueprint blueprint = given ? *given : this_machine();
    const Signals signals;
    const StateDirectory directory = StateDirectory::temporary();
    const Sweeper sweeper(directory.root(), 2s);
    check_blueprint(blueprint);
    directory.prepare();

    Session session(directory, blueprint);
    send_message(session.connection(), message::lease);
    while (wait_for_input({&signals.descriptor(), &session.connection()}) != &session.connection())
        if (const auto stop = signals.take_stop()) {
            session.interrupt();
            session.hang_up();
            return status_for(*stop);
        }
    session.expect_ready();
    fmt::print(stderr, "mortise: cluster {} is up, with {}\n", blueprint.site.name,
               counted(blueprint.site.node_names().size(), "node"));
    const int status = wait_for_command(spawn({command, command_environment(directory)}), signals);
    session.hang_up();
    return status;
}

void up(const StateDirectory& directory, const std::optional<Blueprint>& given) {
    const std::optional<Blueprint> last = last_blueprint(directory);
    if (given && (!last || given->site != last->site || given->rehearsed != last->rehearsed) &&
        is_up(directory))
        throw Error("{} is running another site: stop it with `mortise down`, or choose another "
                    "directory with --state",
                    directory.root().string());
    const Blueprint blueprint = given ? *given : last ? *last : this_machine();
    check_blueprint(blueprint);
    directory.prepare();

    Session session(directory, blueprint);
    send_message(session.connection(), message::up);
    session.expect_ready();
}

bool down(const StateDirectory& directory) {
    if (Descriptor connection = connect_to(directory.control_socket())) {
        Session session(std::move(connection));
        send_message(session.connection(), message::down);
        session.hang_up();
        return true;
    }
    if (fs::exists(directory.run())) {
        directory.prepare(); // so that only our own list of processes is believed
        if (const Descriptor lock = directory.try_lock())
            end_stray_daemons(directory);
    }
    return false;
}

bool is_up(const StateDirectory& directory) {
    return static_cast<bool>(connect_to(directory.control_socket()));
}

Environment client_variables(const StateDirectory& directory) {
    const std::string folder = program_folder();
    std::string path = current_environment()["PATH"];
    if (const auto folders = split(path, ":"); folders.empty() || folders.front() != folder)
        path = fmt::format("{}:{}", folder, path.empty() ? "/usr/bin:/bin" : path);
    return {{"SLURM_CONF", directory.slurm_conf()},
            {"MORTISE_STATE", directory.root()},
            {"PATH", path}};
}

} // namespace mortise::sandbox
