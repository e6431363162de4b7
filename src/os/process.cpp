#include "os/process.hpp"

#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "util/strings.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <fstream>

namespace mortise {
namespace {

using namespace std::chrono_literals;

struct ProcessStatus {
    ProcessId id;
    pid_t parent = 0;
    bool ended = false;
};

std::optional<ProcessStatus> status_of(pid_t pid) {
    std::ifstream stream(fmt::format("/proc/{}/stat", pid));
    std::string line;
    std::getline(stream, line, '\0');
    // The fields are counted from the end of the name, which may itself hold blanks and brackets.
    const auto fields = split(std::string_view(line).substr(line.rfind(')') + 1), " ");
    constexpr std::size_t state = 0;
    constexpr std::size_t parent = 1;
    constexpr std::size_t threads = 17;
    constexpr std::size_t started = 19;
    if (fields.size() <= started)
        return std::nullopt;
    return ProcessStatus{.id = {pid, parse_count(fields[started]).value_or(0)},
                         .parent = static_cast<pid_t>(parse_count(fields[parent]).value_or(0)),
                         .ended = fields[state] == "Z" && fields[threads] == "1"};
}

std::vector<ProcessId> descendants() {
    std::multimap<pid_t, ProcessId> children;
    for (const auto& entry : std::filesystem::directory_iterator("/proc"))
        if (const auto pid = parse_count(entry.path().filename().string()))
            if (const auto status = status_of(static_cast<pid_t>(*pid)))
                children.emplace(status->parent, status->id);
    std::vector<ProcessId> found;
    for (std::size_t next = 0; next <= found.size(); ++next) {
        const auto [first, last] = children.equal_range(next == 0 ? getpid() : found[next - 1].pid);
        for (auto child = first; child != last; ++child)
            found.push_back(child->second);
    }
    return found;
}

void add_variable(Environment& environment, std::string_view variable) {
    if (const auto equals = variable.find('='); equals != std::string_view::npos)
        environment.emplace(variable.substr(0, equals), variable.substr(equals + 1));
}

void signal_all(const std::vector<ProcessId>& processes, int number) {
    for (const ProcessId& process : processes)
        if (process.is_running())
            kill(process.pid, number);
}

int shell_status(int status) {
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    return pointers;
}

} // namespace

std::string host_name() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), HOST_NAME_MAX);
    return name.data();
}

Environment current_environment() {
    Environment environment;
    for (char** entry = environ; *entry != nullptr; ++entry)
        add_variable(environment, *entry);
    return environment;
}

std::optional<Environment> find_environment(const std::string& name, const std::string& value) {
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const std::filesystem::path file = entry.path() / "environ";
        struct stat status {};
        if (stat(file.c_str(), &status) != 0 || status.st_uid != getuid())
            continue;
        Environment environment;
        std::ifstream stream(file);
        for (std::string variable; std::getline(stream, variable, '\0');)
            add_variable(environment, variable);
        if (environment.contains(name) && environment[name] == value)
            return environment;
    }
    return std::nullopt;
}

void become(const std::string& program, std::vector<std::string> arguments,
            const Environment& environment) {
    std::vector<std::string> variables;
    for (const auto& [name, value] : environment)
        variables.push_back(fmt::format("{}={}", name, value));
    std::vector<char*> pointers = pointers_to(variables);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    environ = pointers.data();
    execvp(program.c_str(), pointers_to(arguments).data());
    const int cause = errno;
    dprintf(STDERR_FILENO, "mortise: error: cannot run %s: %s\n", program.c_str(),
            std::generic_category().message(cause).c_str());
    _exit(cause == ENOENT ? 127 : 126);
}

pid_t spawn(const Command& command) {
    const Descriptor output(
        command.output.empty()
            ? -1
            : checked(open(command.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644),
                      "write " + command.output.string()));

    const pid_t child = checked(fork(), "start " + command.arguments.front());
    if (child != 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (output) {
        dup2(output.number(), STDOUT_FILENO);
        dup2(output.number(), STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        setpgid(0, 0);
    }
    become(command.arguments.front(), command.arguments, command.environment);
}

std::optional<int> wait_for_child(pid_t child, std::chrono::milliseconds patience,
                                  const std::function<bool()>& gives_up) {
    int status = 0;
    bool ended = false;
    const auto has_ended = [&] {
        return ended = checked(waitpid(child, &status, WNOHANG), "wait for a child") == child;
    };
    wait_until([&] { return has_ended() || (gives_up && gives_up()); }, patience);
    if (ended)
        return shell_status(status);
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    wait_until(has_ended, 2s); // one that is stuck in a driver may never end
    return std::nullopt;
}

std::string boot_id() {
    return std::string(trim(read_file("/proc/sys/kernel/random/boot_id", 64)));
}

std::filesystem::path program_folder() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

Captured run_captured(std::vector<std::string> arguments, Environment environment,
                      std::chrono::milliseconds patience) {
    const MemoryFile output;
    const auto status = wait_for_child(
        spawn({std::move(arguments), std::move(environment), output.path()}), patience);
    return {status, output.content()};
}

std::map<pid_t, int> reap_children() {
    std::map<pid_t, int> ended;
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;)
        ended[child] = shell_status(status);
    return ended;
}

void adopt_orphans() {
    checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt orphaned processes");
}

std::optional<ProcessId> ProcessId::of(pid_t pid) {
    const auto status = status_of(pid);
    return status && !status->ended ? std::optional(status->id) : std::nullopt;
}

bool ProcessId::is_running() const {
    const auto now = of(pid);
    return now && now->started == started;
}

void end_processes(const std::vector<ProcessId>& processes, std::chrono::milliseconds patience) {
    const auto all_gone = [&] { return std::ranges::none_of(processes, &ProcessId::is_running); };
    signal_all(processes, SIGTERM);
    signal_all(processes, SIGCONT); // a stopped process would never see it
    if (wait_until(all_gone, patience))
        return;
    signal_all(processes, SIGKILL);
    wait_until(all_gone, 10s);
}

void end_descendants(std::chrono::milliseconds patience) {
    end_processes(descendants(), patience);
    // They may have forked in the meantime.
    wait_until(
        [] {
            reap_children();
            const auto left = descendants();
            signal_all(left, SIGKILL);
            return left.empty();
        },
        10s);
}

} // namespace mortise
