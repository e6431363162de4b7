#include "submit/site_watch.hpp"

#include "os/file_watch.hpp"
#include "site/site_file.hpp"
#include "util/error.hpp"

#include <mutex>

namespace mortise {

struct SiteWatch::State {
    /// Returns the file's name.
    std::string refresh() {
        std::filesystem::path file;
        try {
            file = find();
            if (watch.has_changed(file)) {
                auto fresh = std::make_shared<const ShapeIndex>(load_site(file));
                const std::scoped_lock lock(mutex);
                index.swap(fresh);
            }
        } catch (const std::exception& failure) {
            log(failure.what());
        }
        return file;
    }

    Finder find;
    Logger log;
    FileWatch watch;
    std::mutex mutex; ///< for the index: only the worker touches the rest
    std::shared_ptr<const ShapeIndex> index;
};

SiteWatch::SiteWatch(Finder find, Logger log, std::chrono::milliseconds patience)
    : state_(std::make_shared<State>(std::move(find), std::move(log))), worker_(patience) {}

std::shared_ptr<const ShapeIndex> SiteWatch::current() {
    const auto file = worker_.run([state = state_] { return state->refresh(); });
    const std::scoped_lock lock(state_->mutex);
    if (state_->index)
        return state_->index;
    if (!file)
        throw Error(
            "no job can be placed until slurmctld has read the site: try again in a minute");
    throw Error("no job can be placed until an administrator mends {}: see slurmctld's log", *file);
}

} // namespace mortise
