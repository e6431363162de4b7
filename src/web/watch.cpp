#include "web/watch.hpp"

#include "util/json.hpp"
#include "web/map.hpp"

#include <nlohmann/json.hpp>

namespace mortise::web {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds shortest_interval = 2s;
constexpr std::chrono::milliseconds longest_interval = 30s;
constexpr int pause_for_each_wait = 10; // a slow controller is asked less often
constexpr auto patience_after_rest = 2s;

} // namespace

Watch::Watch(Reader read)
    : read_(std::move(read)), thread_([this](const std::stop_token& stop) { run(stop); }) {}

Sighting Watch::latest() {
    std::unique_lock lock(mutex_);
    is_wanted_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, patience_after_rest, [this] { return !rests_; });
    return sighting_;
}

Sighting Watch::after_reading(Sighting last) const {
    const auto start = Clock::now();
    try {
        last.cluster = read_();
        last.seen = start;
        last.failure.clear();
        last.interval = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(
                                       pause_for_each_wait * (Clock::now() - start)),
                                   shortest_interval, longest_interval);
        if (std::string map = dump(map_of(*last.cluster)); !last.map || map != *last.map) {
            last.map = std::make_shared<const std::string>(std::move(map));
            ++last.version;
        }
    } catch (const std::exception& failure) {
        last.failure = failure.what();
        last.interval = shortest_interval;
    }
    return last;
}

void Watch::run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [this] { return is_wanted_; }) && !stop.stop_requested()) {
        is_wanted_ = false;
        Sighting sighting = sighting_;
        lock.unlock();
        sighting = after_reading(std::move(sighting));
        lock.lock();
        sighting_ = std::move(sighting);
        rests_ = false;
        changed_.notify_all();
        changed_.wait_for(lock, stop, sighting_.interval, [] { return false; });
        rests_ = !is_wanted_;
    }
}

} // namespace mortise::web
