// mortised: runs beside slurmctld, in the foreground, and logs to stderr.
#include "daemon/daemon.hpp"

#include <CLI/CLI.hpp>
#include <spdlog/sinks/stdout_sinks.h>

namespace {

int serve(int count, char** arguments) {
    CLI::App app(
        "Mortise's daemon. It reads the site beside slurm.conf, and again when that changes.",
        "mortised");
    std::string conf;
    std::string metrics;
    bool verbose = false;
    app.set_version_flag("--version", "mortised " MORTISE_VERSION);
    app.add_option("--conf", conf, "The cluster's slurm.conf; default: Slurm's own")
        ->envname("SLURM_CONF")
        ->type_name("FILE");
    app.add_option("--metrics", metrics,
                   "Serve metrics for Prometheus; the host is 127.0.0.1 by default")
        ->envname("MORTISE_METRICS")
        ->type_name("[HOST:]PORT");
    app.add_flag("--verbose", verbose, "Log every change to a job");
    CLI11_PARSE(app, count, arguments);

    spdlog::set_default_logger(spdlog::stderr_logger_mt("mortised"));
    spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%e %l: %v");
    spdlog::set_level(verbose ? spdlog::level::debug : spdlog::level::info);
    mortise::mortised::Daemon(conf, metrics).run();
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
