// The few system calls that Mortise needs, with owners and exceptions.
#pragma once

#include <sys/signalfd.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace mortise {

/// Returns `result`, or throws with errno if it is negative.
int checked(int result, std::string_view action);

class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    ~Descriptor();
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }

    [[nodiscard]] int number() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }
    /// Reaches the open file, whatever has become of its name.
    [[nodiscard]] std::filesystem::path path() const;

private:
    int number_;
};

/// Blocks SIGCHLD and the signals that ask a process to end, so that they arrive here instead.
class Signals {
public:
    Signals();
    [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
    /// The next signal that asks for an end, if one is waiting. It discards SIGCHLD.
    [[nodiscard]] std::optional<signalfd_siginfo> take_stop() const;

private:
    Descriptor descriptor_;
};

/// Sleeps until one of them can be read, and returns the first such. Empty ones are skipped.
/// Null if `patience` runs out first.
const Descriptor* wait_for_input(const std::vector<const Descriptor*>& descriptors,
                                 std::optional<std::chrono::milliseconds> patience = std::nullopt);

/// Polls until `condition` holds. False if `patience` runs out first.
bool wait_until(const std::function<bool()>& condition, std::chrono::milliseconds patience);

enum class Lock { exclusive, shared };

/// A lock on a file, which is made if need be. Empty if somebody else's is in the way.
Descriptor try_lock(const std::filesystem::path& file, Lock kind = Lock::exclusive);

/// Up to the end of the input. Throws if that is more than `most_bytes`.
std::string read_all(int descriptor, std::size_t most_bytes);
void write_all(int descriptor, std::string_view content);

/// A file without a name, which lives as long as its descriptors.
class MemoryFile {
public:
    explicit MemoryFile(std::string_view content = "");
    [[nodiscard]] int number() const { return descriptor_.number(); }
    [[nodiscard]] std::filesystem::path path() const { return descriptor_.path(); }
    [[nodiscard]] std::string content() const;

private:
    Descriptor descriptor_;
};

/// A new file that only this user can touch, and that goes with this object unless it is renamed.
class TemporaryFile {
public:
    /// Its name is `prefix` and six random characters.
    explicit TemporaryFile(const std::filesystem::path& prefix);
    ~TemporaryFile();
    TemporaryFile(const TemporaryFile&) = delete;
    TemporaryFile& operator=(const TemporaryFile&) = delete;

    [[nodiscard]] const Descriptor& descriptor() const { return descriptor_; }
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    void add_extension(const std::string& extension);

private:
    std::filesystem::path path_;
    Descriptor descriptor_;
};

/// Replaces the file at once, so that a reader never sees part of it.
void write_file(const std::filesystem::path& file, std::string_view content,
                std::filesystem::perms permissions = std::filesystem::perms{0644});

} // namespace mortise
