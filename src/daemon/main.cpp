// mortised: runs beside slurmctld, in the foreground, and logs to stderr.
#include "daemon/ranking.hpp"
#include "site/error.hpp"
#include "site/site_file.hpp"
#include "slurm/config.hpp"
#include "slurm/controller.hpp"
#include "system/heartbeat.hpp"

#include <CLI/CLI.hpp>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <csignal>

namespace {

using namespace mortise;
using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr auto pause_after_failure = 2000ms;

Descriptor claim_state(const fs::path& folder) {
    fs::create_directories(folder);
    Descriptor lock = try_lock(folder / "lock");
    if (!lock)
        throw Error("another mortised is using {}: stop that one first", folder.string());
    write_file(folder / "pid", fmt::format("{}\n", getpid()));
    return lock;
}

class Daemon {
public:
    explicit Daemon(const fs::path& conf)
        : controller_(conf), site_file_(fs::path(conf).replace_filename(slurm::site_file_name)),
          index_(load_site(site_file_)), lock_(claim_state(index_.site().daemon.state)),
          heartbeat_(index_.site().daemon.state) {}

    void run() {
        spdlog::info("started, with {}", site_file_.string());
        while (true) {
            wait_for_input({&signals_.descriptor()}, work());
            const auto signal = signals_.take_stop();
            if (signal && signal->ssi_signo != SIGHUP)
                break;
            if (signal)
                reload();
        }
        heartbeat_.stop();
        spdlog::info("stopped");
    }

private:
    /// A failure that lasts is logged once.
    std::chrono::milliseconds work() {
        try {
            const auto pause = ranking_.round(index_);
            heartbeat_.beat();
            if (!std::exchange(failure_, "").empty())
                spdlog::info("working again");
            return pause;
        } catch (const std::exception& failure) {
            if (std::exchange(failure_, failure.what()) != failure.what())
                spdlog::warn("{}; trying again", failure_);
            ranking_.start_over();
            return pause_after_failure;
        }
    }

    void reload() {
        try {
            Site site = load_site(site_file_);
            if (site.daemon != index_.site().daemon)
                throw Error("{}: a change to [daemon] needs a restart", site_file_.string());
            index_ = ShapeIndex(std::move(site));
            ranking_.start_over();
            spdlog::info("reloaded {}", site_file_.string());
        } catch (const std::exception& failure) {
            spdlog::error("{}; keeping the old site", failure.what());
        }
    }

    Signals signals_; // first, so that threads of libslurm inherit the mask
    slurm::Controller controller_;
    fs::path site_file_;
    ShapeIndex index_;
    Descriptor lock_;
    Heartbeat heartbeat_;
    mortised::Ranking ranking_;
    std::string failure_;
};

int serve(int count, char** arguments) {
    CLI::App app("Mortise's daemon. It reads mortise.toml beside slurm.conf, and again on SIGHUP.",
                 "mortised");
    std::string conf;
    bool verbose = false;
    app.set_version_flag("--version", "mortised " MORTISE_VERSION);
    app.add_option("--conf", conf, "The cluster's slurm.conf")
        ->envname("SLURM_CONF")
        ->type_name("FILE")
        ->required();
    app.add_flag("--verbose", verbose, "Log every change to a job");
    CLI11_PARSE(app, count, arguments);

    spdlog::set_default_logger(spdlog::stderr_logger_mt("mortised"));
    spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e %l: %v");
    spdlog::set_level(verbose ? spdlog::level::debug : spdlog::level::info);
    Daemon(conf).run();
    return 0;
}

} // namespace

int main(int count, char** arguments) {
    try {
        return serve(count, arguments);
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "mortised: fatal: %s\n", failure.what());
        return 1;
    }
}
