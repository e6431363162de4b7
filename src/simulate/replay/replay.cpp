#include "simulate/replay/replay.hpp"

#include "sandbox/daemons.hpp"
#include "sandbox/sweeper.hpp"
#include "simulate/replay/clock.hpp"
#include "slurm/allocations/allocations.hpp"
#include "slurm/client/job_list.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include <cstring>

namespace mortise::simulate {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_kinds_of_refusal = 20;
constexpr Time longest_rest = 3600;
constexpr Time requeue_delay = 121; // Slurm's default, by which the old run's credential expires
constexpr Time never = std::numeric_limits<Time>::max();

/// The seconds after a change by which each of Slurm's schedulers has looked at it.
struct Delays {
    Time scheduler;
    Time backfill;
};

Delays delays_of(const slurm::Configuration& configuration) {
    const auto setting = [&](std::string_view key, Time usual) {
        for (const std::string_view item : split(configuration.scheduler_parameters, ","))
            if (item.starts_with(key))
                return static_cast<Time>(parse_count(item.substr(key.size())).value_or(0));
        return usual;
    };
    const Time scheduler = std::max(setting("batch_sched_delay=", 3),
                                    (setting("sched_min_interval=", 0) + 500'000) / 1'000'000);
    const Time backfill = setting("bf_interval=", 30);
    return {scheduler, backfill > 1 ? backfill : 0};
}

class Player {
public:
    Player(const Workload& workload, const ShapeIndex& index, sandbox::Daemons& daemons,
           Clock& clock, Descriptor journal)
        : workload_(workload), index_(index), daemons_(daemons), clock_(clock),
          journal_(std::move(journal)), delays_(delays_of(slurm::Controller().configuration())),
          zero_(std::chrono::ceil<std::chrono::seconds>(clock.now()) + 1min) {
        for (const Arrival& arrival : workload.arrivals)
            arrivals_.emplace(arrival.time, arrivals_.size());
    }

    /// False once no job can start any more.
    bool play_next_moment() {
        if (waiting_.empty())
            looks_.clear();
        if (arrivals_.empty() && (waiting_.empty() || (ends_.empty() && looks_.empty())))
            return false;
        now_ = std::min({arrivals_.empty() ? never : arrivals_.begin()->first,
                         ends_.empty() ? never : ends_.begin()->first,
                         looks_.empty() ? never : *looks_.begin()});
        looks_.erase(now_);
        const Moment second = zero_ + std::chrono::seconds(now_);
        clock_.jump_to(second);
        end_and_submit(second + 300ms);
        // With nothing to schedule, the daemons have only their housekeeping.
        if (waiting_.empty() && now_ < last_turn_ + longest_rest)
            return true;
        last_turn_ = now_;
        take_turn(Sleeper::controller, second + 400ms);
        if (index_.site().needs_daemon() && now_ <= news_until_ && !waiting_.empty()) {
            take_turn(Sleeper::daemon, second + 700ms);
            if (const std::uint32_t count = slurm::count_of_updates();
                std::exchange(updates_, count) != count)
                plan_looks(1);
        }
        return true;
    }

    [[nodiscard]] std::size_t jobs_done() const {
        return workload_.arrivals.size() - arrivals_.size() - waiting_.size();
    }

    Playback finish() {
        playback_.never_started = waiting_.size();
        return std::move(playback_);
    }

private:
    void end_and_submit(Moment latest) {
        std::vector<pid_t> busy = daemons_.controller_processes();
        const std::size_t own = busy.size();
        for (; !ends_.empty() && ends_.begin()->first == now_; ends_.erase(ends_.begin())) {
            const std::uint32_t job = ends_.begin()->second;
            add_nodes_of(playback_.runs[running_.extract(job).mapped()], busy);
            slurm::complete_allocation(job);
            note_change();
        }
        if (busy.size() > own)
            settle(std::move(busy), latest);
        while (!arrivals_.empty() && arrivals_.begin()->first == now_) {
            submit(arrivals_.extract(arrivals_.begin()).value().second);
            settle(daemons_.controller_processes(), latest);
        }
    }

    /// Unlike a batch job, an allocation passes those of its own priority if it fits at once. One
    /// that is deferred for a moment takes its turn.
    void submit(std::size_t position) {
        const Arrival& arrival = workload_.arrivals[position];
        const bool must_queue = !waiting_.empty();
        try {
            const auto job = slurm::request_allocation(
                arrival.request, borrows(arrival) ? 1 : arrival.minutes, must_queue);
            waiting_[job] = position;
            if (must_queue) {
                slurm::begin_allocation(job);
                ++updates_;
                news_until_ = now_ + delays_.scheduler; // its reason is BeginTime until then
            }
            note_change();
        } catch (const slurm::Refusal& refusal) {
            auto& refusals = playback_.refusals;
            ++refusals[refusals.size() < most_kinds_of_refusal || refusals.contains(refusal.what())
                           ? refusal.what()
                           : "for other reasons"];
        }
    }

    /// Without slurmdbd it can have no QOS with NoReserve. So it gets what Slurm makes of that
    /// flag: a time limit of one minute, until it has started.
    [[nodiscard]] bool borrows(const Arrival& arrival) const {
        return index_.site().lends_to(arrival.request.queues);
    }

    void take_turn(Sleeper sleeper, Moment moment) {
        clock_.jump_to(moment);
        clock_.ring_for(sleeper);
        settle(daemons_.controller_processes(), moment + 250ms);
    }

    /// A job that Slurm ends by itself keeps its nodes busy too, and may let another start.
    void settle(std::vector<pid_t> busy, Moment latest) {
        for (std::size_t watched = 0; std::exchange(watched, busy.size()) != busy.size();) {
            clock_.settle(busy, latest);
            const std::string news = read_all(journal_.number(), largest_history);
            for (std::size_t start = 0; start < news.size(); start += sizeof(std::uint32_t)) {
                std::uint32_t job = 0;
                std::memcpy(&job, &news[start], sizeof job);
                follow(job, busy);
            }
        }
    }

    void follow(std::uint32_t id, std::vector<pid_t>& busy) {
        if (!waiting_.contains(id) && !running_.contains(id))
            return;
        slurm::JobList list({.job = id, .cores_on = [&](const std::string& node) {
                                 return index_.shape_of(node)->hardware.all_cores();
                             }});
        list.fetch_news();
        const status::Job job = list.read(0);
        note_change();
        if (const auto position = waiting_.extract(id)) {
            const Arrival& arrival = workload_.arrivals[position.mapped()];
            if (borrows(arrival)) {
                slurm::extend_allocation(id, arrival.minutes);
                ++updates_;
            }
            const Time end = now_ + arrival.length.count();
            running_[id] = playback_.runs.size();
            playback_.runs.push_back({position.mapped(), now_, end, false, job.request.queues,
                                      allocation_of(job), job.holdings});
            ends_.emplace(end, id);
        }
        if (job.has_ended()) {
            Run& run = playback_.runs[running_.extract(id).mapped()];
            ends_.erase({std::exchange(run.ended, now_), id});
            add_nodes_of(run, busy);
            run.was_preempted = job.state == "preempted";
            if (run.was_preempted) {
                arrivals_.emplace(now_ + requeue_delay, run.arrival); // it is no batch job
                plan_looks(1); // for the job that it has made room for
            }
        }
    }

    /// Without slurmdbd, Slurm counts no devices there.
    [[nodiscard]] Allocation allocation_of(const status::Job& job) const {
        Allocation allocation = job.allocation;
        std::map<std::pair<std::string, std::string>, std::uint64_t> counts;
        for (const status::Holding& holding : job.holdings)
            for (const DeviceId& id : holding.devices) {
                const Hardware& hardware = index_.shape_of(holding.node)->hardware;
                ++counts[{id.kind->name, ""}];
                ++counts[{id.kind->name,
                          std::string(devices_by_index(hardware, *id.kind).at(id.index).type)}];
            }
        allocation.devices.clear();
        for (const auto& [kind, count] : counts)
            allocation.devices.push_back({kind.first, kind.second, count});
        return allocation;
    }

    void add_nodes_of(const Run& run, std::vector<pid_t>& busy) const {
        for (const status::Holding& holding : run.holdings)
            busy.push_back(daemons_.process_of_node(holding.node));
    }

    void note_change() {
        news_until_ = std::max(news_until_, now_);
        plan_looks(0);
    }

    /// One that is due at about that time anyway will do.
    void plan_looks(Time least_delay) {
        for (const Time usual : {delays_.scheduler, delays_.backfill})
            if (const Time delay = std::max(usual, least_delay); delay > 0)
                if (const auto next = looks_.upper_bound(now_ + delay / 2);
                    next == looks_.end() || *next > now_ + delay)
                    looks_.insert(now_ + delay);
    }

    const Workload& workload_;
    const ShapeIndex& index_;
    sandbox::Daemons& daemons_;
    Clock& clock_;
    Descriptor journal_;
    Delays delays_;
    Moment zero_;

    Time now_ = 0;
    Time last_turn_ = 0;
    std::uint32_t updates_ = 0;
    Time news_until_ = 0;                             ///< the daemon gets no turn after it
    std::set<std::pair<Time, std::size_t>> arrivals_; ///< with their positions in the workload
    std::map<std::uint32_t, std::size_t> waiting_;    ///< the same positions, by job
    std::map<std::uint32_t, std::size_t> running_;    ///< positions among the runs
    std::set<std::pair<Time, std::uint32_t>> ends_;
    std::set<Time> looks_; ///< at which nothing happens, but Slurm gets its turn
    Playback playback_;
};

} // namespace

Playback replay(const Workload& workload, sandbox::Blueprint blueprint,
                const std::function<void(std::size_t)>& report) {
    const Signals signals;
    const auto directory = sandbox::StateDirectory::temporary();
    const sandbox::Sweeper sweeper(directory.root(), 0ms);
    directory.prepare();
    std::filesystem::current_path(directory.root());
    prctl(PR_SET_TIMERSLACK, 1000); // this process sleeps for microseconds

    Clock clock(directory.run() / "clock");
    const auto journal = directory.run() / "journal";
    write_file(journal, "");
    setenv(journal_variable, journal.c_str(), 1);
    blueprint.is_replay = true;
    blueprint.site.pools.clear(); // a history has no grants
    sandbox::Daemons daemons(directory, blueprint);
    {
        const std::jthread ticker = clock.run_freely();
        daemons.start(signals);
    }
    const ShapeIndex index(blueprint.site);
    clock.settle(daemons.controller_processes(), clock.now());
    Player player(
        workload, index, daemons, clock,
        Descriptor(checked(open(journal.c_str(), O_RDONLY | O_CLOEXEC), "read the journal")));
    try {
        while (player.play_next_moment()) {
            if (signals.take_stop())
                throw Error("interrupted");
            report(player.jobs_done());
        }
    } catch (const Error&) {
        daemons.check_health("stopped");
        throw;
    }
    return player.finish();
}

} // namespace mortise::simulate
