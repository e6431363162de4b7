#include "submit/site_watch.hpp"

#include "os/file_watch.hpp"
#include "os/posix.hpp"
#include "site/site_file.hpp"
#include "util/error.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <mutex>

namespace mortise {

struct SiteWatch::State {
    using Clock = std::chrono::steady_clock;

    /// The kernel does not tell of a change by another host, or behind a link.
    static constexpr std::chrono::seconds trust{2};

    /// A turn of the worker costs a job more than its plan, so it gets none without a cause.
    [[nodiscard]] bool may_have_changed() const {
        return wait_for_input({&changes}, std::chrono::milliseconds(0)) != nullptr ||
               Clock::now() > trusted_until.load();
    }

    /// Returns the file's name.
    std::string refresh() {
        std::filesystem::path file;
        trusted_until = Clock::time_point{};
        for (std::array<char, 4096> news{}; read(changes.number(), news.data(), news.size()) > 0;)
            ;
        try {
            file = find();
            const bool is_watched =
                inotify_add_watch(changes.number(), file.parent_path().c_str(),
                                  IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MODIFY | IN_MOVE) >= 0;
            if (watch.has_changed(file)) {
                auto fresh = std::make_shared<const ShapeIndex>(load_site(file));
                const std::scoped_lock lock(mutex);
                index.swap(fresh);
            }
            if (is_watched && index)
                trusted_until = Clock::now() + trust;
        } catch (const std::exception& failure) {
            log(failure.what());
        }
        return file;
    }

    Finder find;
    Logger log;
    Descriptor changes{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    std::atomic<Clock::time_point> trusted_until;
    FileWatch watch;
    std::mutex mutex; ///< for the index: only the worker touches the rest
    std::shared_ptr<const ShapeIndex> index;
};

SiteWatch::SiteWatch(Finder find, Logger log, std::chrono::milliseconds patience)
    : state_(std::make_shared<State>(std::move(find), std::move(log))), worker_(patience) {}

std::shared_ptr<const ShapeIndex> SiteWatch::current() {
    const auto file = state_->may_have_changed()
                          ? worker_.run([state = state_] { return state->refresh(); })
                          : std::nullopt;
    const std::scoped_lock lock(state_->mutex);
    if (state_->index)
        return state_->index;
    if (!file)
        throw Error(
            "no job can be placed until slurmctld has read the site: try again in a minute");
    throw Error("no job can be placed until an administrator mends {}: see slurmctld's log", *file);
}

} // namespace mortise
