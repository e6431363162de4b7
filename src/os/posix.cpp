#include "os/posix.hpp"

#include "util/error.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <thread>
#include <vector>

namespace mortise {

int checked(int result, std::string_view action) {
    if (result < 0)
        throw Error("cannot {}: {}", action, std::generic_category().message(errno));
    return result;
}

Descriptor::~Descriptor() {
    if (number_ >= 0)
        close(number_);
}

std::filesystem::path Descriptor::path() const {
    return fmt::format("/proc/self/fd/{}", number_);
}

Signals::Signals() {
    sigset_t set;
    sigemptyset(&set);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT})
        sigaddset(&set, number);
    signal(SIGCHLD, SIG_DFL); // if it came ignored, children would leave no status
    checked(sigprocmask(SIG_BLOCK, &set, nullptr), "block signals");
    descriptor_ =
        Descriptor(checked(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals"));
}

std::optional<signalfd_siginfo> Signals::take_stop() const {
    signalfd_siginfo received{};
    while (read(descriptor_.number(), &received, sizeof received) > 0)
        if (received.ssi_signo != SIGCHLD)
            return received;
    return std::nullopt;
}

const Descriptor* wait_for_input(const std::vector<const Descriptor*>& descriptors,
                                 std::optional<std::chrono::milliseconds> patience) {
    std::vector<pollfd> watched;
    watched.reserve(descriptors.size());
    for (const Descriptor* descriptor : descriptors)
        watched.push_back({.fd = descriptor->number(), .events = POLLIN});
    const auto milliseconds = patience.value_or(std::chrono::milliseconds(0)).count();
    const timespec limit{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
    while (true) {
        const int ready =
            ppoll(watched.data(), watched.size(), patience ? &limit : nullptr, nullptr);
        if (ready == 0)
            return nullptr;
        if (errno != EINTR)
            checked(ready, "wait for input");
        for (std::size_t i = 0; i < watched.size(); ++i)
            if (watched[i].revents != 0)
                return descriptors[i];
    }
}

bool wait_until(const std::function<bool()>& condition, std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline)
            return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    return true;
}

Descriptor try_lock(const std::filesystem::path& file, Lock kind) {
    Descriptor lock(
        checked(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "open " + file.string()));
    const int operation = kind == Lock::shared ? LOCK_SH : LOCK_EX;
    return flock(lock.number(), operation | LOCK_NB) == 0 ? std::move(lock) : Descriptor();
}

std::string read_all(int descriptor, std::size_t most_bytes) {
    std::string content;
    std::array<char, 16384> buffer{};
    while (const int count =
               checked(static_cast<int>(read(descriptor, buffer.data(), buffer.size())), "read")) {
        content.append(buffer.data(), static_cast<std::size_t>(count));
        if (content.size() > most_bytes)
            throw Error("the input is longer than the limit of {} bytes", most_bytes);
    }
    return content;
}

void write_all(int descriptor, std::string_view content) {
    while (!content.empty())
        content.remove_prefix(static_cast<std::size_t>(
            checked(static_cast<int>(write(descriptor, content.data(), content.size())), "write")));
}

MemoryFile::MemoryFile(std::string_view content)
    : descriptor_(checked(memfd_create("mortise", MFD_CLOEXEC), "make a file in memory")) {
    write_all(number(), content);
    lseek(number(), 0, SEEK_SET);
}

std::string MemoryFile::content() const {
    lseek(number(), 0, SEEK_SET);
    return read_all(number(), SIZE_MAX);
}

TemporaryFile::TemporaryFile(const std::filesystem::path& prefix) {
    std::string name = prefix.string() + "XXXXXX";
    descriptor_ =
        Descriptor(checked(mkostemp(name.data(), O_CLOEXEC),
                           "write in " + std::filesystem::absolute(prefix).parent_path().string()));
    path_ = name;
}

TemporaryFile::~TemporaryFile() {
    unlink(path_.c_str());
}

void TemporaryFile::add_extension(const std::string& extension) {
    const std::filesystem::path longer = path_.string() + extension;
    std::filesystem::rename(path_, longer);
    path_ = longer;
}

void write_file(const std::filesystem::path& file, std::string_view content,
                std::filesystem::perms permissions) {
    const std::filesystem::path draft = file.string() + ".new";
    std::ofstream stream(draft, std::ios::binary);
    if (stream)
        std::filesystem::permissions(draft, permissions);
    stream << content;
    stream.close();
    checked(stream ? 0 : -1, "write " + file.string());
    std::filesystem::rename(draft, file);
}

} // namespace mortise
