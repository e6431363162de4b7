#include "simulate/replay/setups.hpp"

#include "os/process.hpp"
#include "simulate/replay/replay.hpp"
#include "util/error.hpp"
#include "util/json.hpp"

#include <nlohmann/json.hpp>

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <list>

namespace mortise::simulate {
namespace {

using namespace std::chrono_literals;

/// Those that this process may use. The one that it is on comes last.
std::vector<std::size_t> usable_cpus() {
    cpu_set_t allowed;
    checked(sched_getaffinity(0, sizeof allowed, &allowed), "list the CPUs");
    std::vector<std::size_t> cpus;
    const auto own = static_cast<std::size_t>(sched_getcpu());
    for (std::size_t step = 1; step <= CPU_SETSIZE; ++step)
        if (const auto cpu = (own + step) % CPU_SETSIZE; CPU_ISSET(cpu, &allowed))
            cpus.push_back(cpu);
    return cpus;
}

/// A replay in another process, which leaves its outcome or its error in a file.
class Child {
public:
    Child(const Workload& workload, const Setup& setup, std::size_t cpu)
        : name_(setup.name), cpu_(cpu) {
        void* memory =
            mmap(nullptr, sizeof *done_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        checked(memory == MAP_FAILED ? -1 : 0, "share memory");
        done_ = new (memory) std::atomic<std::size_t>;
        pid_ = checked(fork(), "start a replay");
        if (pid_ == 0)
            _exit(work(workload, setup));
    }
    ~Child() {
        if (!status_) {
            kill(pid_, SIGTERM);
            wait_for_child(pid_, 1min);
        }
        munmap(done_, sizeof *done_);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    [[nodiscard]] std::size_t jobs_done() const { return *done_; }
    [[nodiscard]] bool is_running() const { return !status_; }

    /// Returns its CPU if it has just ended.
    std::optional<std::size_t> look_among(const std::map<pid_t, int>& ended) {
        if (status_ || !ended.contains(pid_))
            return std::nullopt;
        status_ = ended.at(pid_);
        return cpu_;
    }

    void check() const {
        if (status_.value_or(0) != 0)
            throw Error("the replay of {} failed with status {}: {}", name_, status_.value_or(0),
                        result_.content());
    }

    [[nodiscard]] Outcome outcome() const {
        return nlohmann::ordered_json::parse(result_.content()).get<Outcome>();
    }

private:
    int work(const Workload& workload, const Setup& setup) noexcept try {
        setsid(); // a terminal's Ctrl-C is for the parent, which passes it on
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        // Its processes work in turns, and hand over twice as fast on one CPU.
        cpu_set_t one{};
        CPU_SET(cpu_, &one);
        sched_setaffinity(0, sizeof one, &one);
        Outcome outcome = measure(
            workload, replay(workload, setup.blueprint, [&](std::size_t jobs) { *done_ = jobs; }),
            setup.blueprint.site);
        *done_ = workload.arrivals.size(); // with those that never started
        outcome.setup = setup.name;
        write_all(result_.number(), dump(nlohmann::ordered_json(outcome)));
        return 0;
    } catch (const std::exception& failure) {
        dprintf(result_.number(), "%s", failure.what());
        return 1;
    }

    std::string name_;
    std::size_t cpu_;
    MemoryFile result_;
    std::atomic<std::size_t>* done_ = nullptr;
    pid_t pid_ = 0;
    std::optional<int> status_;
};

} // namespace

Setup stock_slurm(sandbox::Blueprint blueprint) {
    Site& site = blueprint.site;
    site.dry_run = true;
    site = in_force(std::move(site));
    site.dry_run = false;
    blueprint.is_stock = true;
    return {"stock Slurm", std::move(blueprint)};
}

std::vector<Outcome> replay_all(const Workload& workload, const std::vector<Setup>& setups,
                                const std::function<void(double)>& report) {
    for (const Setup& setup : setups)
        sandbox::check_blueprint(setup.blueprint);
    const Signals signals;
    std::list<Child> children;
    std::vector<std::size_t> free_cpus = usable_cpus();
    while (children.size() < setups.size() || std::ranges::any_of(children, &Child::is_running)) {
        for (; children.size() < setups.size() && !free_cpus.empty(); free_cpus.pop_back())
            children.emplace_back(workload, setups[children.size()], free_cpus.back());
        wait_for_input({&signals.descriptor()}, 200ms);
        if (const auto stop = signals.take_stop()) {
            children.clear();
            _exit(128 + static_cast<int>(stop->ssi_signo));
        }
        const auto ended = reap_children();
        std::size_t done = 0;
        for (Child& child : children) {
            if (const auto cpu = child.look_among(ended))
                free_cpus.push_back(*cpu);
            done += child.jobs_done();
        }
        std::ranges::for_each(children, &Child::check);
        report(static_cast<double>(done) /
               static_cast<double>(workload.arrivals.size() * setups.size()));
    }
    std::vector<Outcome> outcomes;
    std::ranges::transform(children, std::back_inserter(outcomes), &Child::outcome);
    return outcomes;
}

} // namespace mortise::simulate
