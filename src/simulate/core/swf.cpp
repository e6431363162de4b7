// The Standard Workload Format of the Parallel Workloads Archive, which knows no devices.
#include "simulate/core/history.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <cmath>

namespace mortise::simulate {
namespace {

enum SwfField : std::size_t {
    submit_time = 1,
    wait_time,
    run_time,
    processors,
    asked_processors = 7,
    asked_time,
    asked_kibibytes, ///< for each processor
    group_number = 12,
    swf_fields = 18
};

/// Its times count from zero, which a PastJob takes for none.
constexpr Time swf_epoch = 1'000'000'000;
constexpr double largest_swf_figure = 4e9;

/// Empty unless the line has all its fields, and each is a number. -1 is for unknown.
std::optional<std::vector<std::int64_t>> figures_in(std::string_view line) {
    std::vector<std::int64_t> figures;
    for (const std::string_view word : split(line, " \t,"))
        if (const auto figure = parse_real(word); figure && std::abs(*figure) < largest_swf_figure)
            figures.push_back(std::llround(*figure));
        else
            return std::nullopt;
    return figures.size() >= swf_fields ? std::optional(figures) : std::nullopt;
}

PastJob swf_job(const std::vector<std::int64_t>& figures) {
    const auto known = [&](SwfField field) {
        return static_cast<std::uint64_t>(std::max<std::int64_t>(figures[field], 0));
    };
    PastJob job{.project =
                    figures[group_number] < 0 ? "" : fmt::format("group{}", figures[group_number]),
                .arrived = swf_epoch + figures[submit_time],
                .minutes = divide_up(known(asked_time), 60)};
    job.asked.cpus = known(asked_processors) > 0 ? known(asked_processors) : known(processors);
    job.asked.memory = times(divide_up(known(asked_kibibytes), 1024), job.asked.cpus);
    if (figures[run_time] >= 0 && job.asked.cpus > 0) {
        job.started = job.arrived + static_cast<Time>(known(wait_time));
        job.ended = job.started + figures[run_time];
    }
    return job;
}

} // namespace

std::optional<std::vector<PastJob>> parse_swf(std::string_view text) {
    constexpr unsigned most_titles = 10;
    std::vector<PastJob> jobs;
    unsigned titles = 0;
    for (const std::string_view whole : split(text, "\r\n")) {
        const std::string_view line = trim(whole);
        if (line.empty() || line.starts_with(';') || line.starts_with('#'))
            continue;
        if (const auto figures = figures_in(line))
            jobs.push_back(swf_job(*figures));
        else if (!jobs.empty())
            throw Error("{} is not {} numbers, as the lines above it are: mend or remove it",
                        quote(line), std::size_t{swf_fields});
        else if (++titles > most_titles)
            break;
    }
    return jobs.empty() ? std::nullopt : std::optional(std::move(jobs));
}

} // namespace mortise::simulate
