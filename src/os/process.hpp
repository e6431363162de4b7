// Starting processes, and making sure that none is left.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mortise {

using Environment = std::map<std::string, std::string>;

Environment current_environment();
std::string host_name();

/// The one with which a process of this user was started, if there is one that has `name=value`.
std::optional<Environment> find_environment(const std::string& name, const std::string& value);

struct Command {
    std::vector<std::string> arguments; ///< the first is looked up in the environment's PATH
    Environment environment;
    /// For stdout and stderr, in a process group of its own. Empty to share this process's.
    std::filesystem::path output;
};

/// The child gets SIGTERM if this process dies. Like a shell, it exits with 127 or 126 if the
/// program is missing or cannot run.
pid_t spawn(const Command& command);

/// Becomes `program` with no signal blocked, or exits as `spawn`'s child would.
[[noreturn]] void become(const std::string& program, std::vector<std::string> arguments,
                         const Environment& environment);

/// Waits for one child, and returns its status as a shell would. If `patience` runs out or
/// `gives_up` holds first, it kills the child with its process group, and returns nothing.
std::optional<int> wait_for_child(pid_t child, std::chrono::milliseconds patience,
                                  const std::function<bool()>& gives_up = {});

struct Captured {
    std::optional<int> status; ///< empty if it took too long
    std::string output;        ///< with its errors
};

Captured run_captured(std::vector<std::string> arguments, Environment environment,
                      std::chrono::milliseconds patience);

/// Collects every child that has ended, with its status as a shell would report it.
std::map<pid_t, int> reap_children();

/// Makes orphaned descendants children of this process: slurmstepd detaches from slurmd.
void adopt_orphans();

/// Differs after each reboot, when pids and the state of devices mean nothing any more.
std::string boot_id();

/// The folder that holds this program.
std::filesystem::path program_folder();
/// The one with the plugins and helpers that belong to this program.
inline std::filesystem::path library_folder() {
    return program_folder().parent_path() / "lib/mortise";
}

/// One run of a process. Its pid alone may come to mean another.
struct ProcessId {
    pid_t pid = 0;
    std::uint64_t started = 0; ///< in clock ticks since boot

    static std::optional<ProcessId> of(pid_t pid);
    [[nodiscard]] bool is_running() const;
};

/// SIGTERM, then SIGKILL for those still there after `patience`.
void end_processes(const std::vector<ProcessId>& processes, std::chrono::milliseconds patience);

/// The same for everything below this process, which also collects them.
void end_descendants(std::chrono::milliseconds patience);

} // namespace mortise
