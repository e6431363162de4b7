#include "pbs/core/pro_format.hpp"

#include "pbs/core/resources.hpp"
#include "pbs/core/values.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"
#include "util/units.hpp"

#include <fmt/chrono.h>

namespace mortise::pbs {
namespace {

/// A value that is too long ends in a star.
std::string fitted(std::string text, std::size_t width) {
    if (text.size() <= width)
        return text;
    std::size_t end = width - 1;
    while (end > 0 && continues_character(text[end]))
        --end;
    return text.substr(0, end) + "*";
}

/// "n1/0*4+n2/0*4", or as vnodes "(n1:ncpus=4)+(n2:ncpus=4)".
std::string pro_hosts(const Job& job, bool as_vnodes) {
    Words parts;
    for (const Host& host : job.hosts)
        parts.push_back(as_vnodes       ? fmt::format("({}:ncpus={})", host.name, host.cpus)
                        : host.cpus > 1 ? fmt::format("{}/0*{}", host.name, host.cpus)
                                        : host.name + "/0");
    return joined(parts, "+");
}

std::string pro_exit_status(const std::string& status) {
    return status == std::to_string(exit_out_of_time)     ? "-29"
           : status == std::to_string(exit_out_of_memory) ? "-27"
                                                          : status;
}

/// A column's width, when narrow and when wide.
struct Column {
    std::string_view title;
    std::size_t narrow;
    std::size_t wide;
    bool is_right = false;
};

constexpr std::array<Column, 11> long_columns{{{"Job ID", 15, 30},
                                               {"Username", 8, 15},
                                               {"Queue", 8, 15},
                                               {"Jobname", 10, 15},
                                               {"SessID", 6, 8, true},
                                               {"NDS", 3, 4, true},
                                               {"TSK", 3, 5, true},
                                               {"Memory", 6, 6, true},
                                               {"Time", 5, 5, true},
                                               {"S", 1, 1},
                                               {"Time", 5, 5, true}}};

std::string long_line(const Words& cells, bool is_wide, bool is_heading) {
    std::string line;
    for (std::size_t at = 0; at < cells.size(); ++at) {
        const Column& column = long_columns.at(at);
        const std::size_t width = is_wide ? column.wide : column.narrow;
        const std::string text = fitted(cells[at], width);
        line += column.is_right && !is_heading ? fmt::format("{:>{}} ", text, width)
                                               : fmt::format("{:<{}} ", text, width);
    }
    return line.substr(0, line.find_last_not_of(' ') + 1);
}

std::string in_minutes(std::chrono::seconds time) {
    const std::string text = format_time(time);
    return text.substr(0, std::min<std::size_t>(text.rfind(':'), 5));
}

/// The time of day, the day and hour within a week, or else the month.
std::string estimate_of(const Job& job) {
    if (job.planned == 0)
        return "--";
    const std::tm start = local_time(job.planned);
    const std::time_t now = std::time(nullptr);
    constexpr std::time_t week = std::chrono::seconds(std::chrono::weeks(1)).count();
    if (job.planned - now >= week)
        return fmt::format("{:%b}", start);
    return start.tm_yday == local_time(now).tm_yday
               ? fmt::format("{:%H:%M}", start)
               : fmt::format("{:.2} {:%H}", fmt::format("{:%a}", start), start);
}

std::string pro_state(const Node& node) {
    Words states = node.states();
    std::ranges::replace(states, std::string("job-exclusive"), std::string("job-busy"));
    std::ranges::replace(states, std::string("reserve"), std::string("resv-exclusive"));
    return joined(states, ",");
}

std::string in_gigabytes(std::uint64_t mebibytes) {
    return mebibytes > 0 && mebibytes < 1024 ? fmt::format("{}mb", mebibytes)
                                             : fmt::format("{}gb", (mebibytes + 512) / 1024);
}

} // namespace

char pro_state(const Job& job) {
    if (job.state == 'C')
        return job.id.index ? 'X' : 'F';
    return job.has_begun ? 'B' : job.state;
}

Report pro_report_on(const Job& job, const Server& server, const Environment& listed) {
    const Attributes attributes = job.attributes();
    const Resources resources = resources_of(job, attributes);
    const std::map<std::string_view, std::string> names{
        {attribute::exit_status, "Exit_status"},
        {"start_time", "stime"},
        {"comp_time", "obittime"},
        {"start_count", "run_count"},
        {attribute::submit_arguments, "Submit_arguments"},
        {"submit_host", "Submit_Host"},
        {"job_array_id", "array_index"},
        {attribute::array, "array_indices_submitted"}};
    Report report = report_on(job, server, listed);
    for (Report::Entry& entry : report.entries) {
        if (entry.name == attribute::name)
            entry.value = job.name;
        else if (entry.name == "job_state")
            entry.value = pro_state(job);
        else if (entry.name == "exec_host")
            entry.value = pro_hosts(job, false);
        else if (entry.name == attribute::exit_status)
            entry.value = pro_exit_status(entry.value);
        if (const auto renamed = names.find(entry.name); renamed != names.end())
            entry.name = renamed->second;
    }
    const auto add_resource = [&](const char* name, const std::string& value) {
        const std::string full = std::string(attribute::wanted) + name;
        if (std::ranges::count(report.entries, full, &Report::Entry::name) == 0)
            report.add(full, value);
    };
    const Totals totals(resources);
    const Chunk& first = resources.chunks.front();
    add_resource("mem", totals.bytes > 0 ? format_bytes(totals.bytes) : "");
    add_resource("ncpus", std::to_string(totals.cpus));
    add_resource("ngpus", totals.gpus > 0 ? std::to_string(totals.gpus) : "");
    add_resource("place", "free");
    add_resource("select", fmt::format("{}:ncpus={}", first.count, first.all_cpus()));
    report.add("exec_vnode", pro_hosts(job, true));
    report.add("project", attributes.get(attribute::project, "_pbs_project_default"));
    report.add(attribute::remove, attributes.get(attribute::remove));
    report.add_date("estimated.start_time", job.planned);
    if (job.id.is_array)
        report.add(job.id.index ? "array_id" : "array",
                   job.id.index ? server.full_id({job.id.number, true}) : "True");
    return report;
}

std::string pro_heading(const Server& server, const ProLayout& layout) {
    if (!layout.is_long)
        return layout.is_wide
                   ? "Job id                         Name            User             Time Use S "
                     "Queue\n"
                     "-----------------------------  --------------- ---------------  -------- - "
                     "---------------\n"
                   : "Job id            Name             User              Time Use S Queue\n"
                     "----------------  ---------------- ----------------  -------- - -----\n";
    Words titles;
    Words rules;
    for (const Column& column : long_columns) {
        titles.emplace_back(column.title);
        rules.emplace_back(layout.is_wide ? column.wide : column.narrow, '-');
    }
    const auto above = [&](const char* asked, const char* last) {
        return long_line({"", "", "", "", "", "", "", asked, asked, "", last}, layout.is_wide,
                         true) +
               "\n";
    };
    return fmt::format(
        "\n{}: \n{}{}\n{}\n", server.name(),
        layout.with_estimate ? above("", "Est") + above("Req'd", "Start") : above("Req'd", "Elap"),
        long_line(titles, layout.is_wide, true), long_line(rules, layout.is_wide, true));
}

std::string pro_row(const Job& job, const Server& server, const ProLayout& layout) {
    const std::string id = server.full_id(job.id);
    if (!layout.is_long) {
        const std::string time = cpu_time(job);
        const std::size_t id_width = layout.is_wide ? 30 : 17;
        const std::size_t width = layout.is_wide ? 15 : 16;
        return fmt::format("{:<{}} {:<{}} {:<{}}  {:>8} {} {:<{}}\n", fitted(id, id_width),
                           id_width, fitted(as_field(job.name), width), width,
                           fitted(job.user, width), width, time.empty() ? "0" : as_field(time),
                           pro_state(job), fitted(job.queue, width), width);
    }
    const Resources resources = resources_of(job, job.attributes());
    const Totals totals(resources);
    const auto walltime = walltime_of(job, resources);
    std::string row = long_line(
        {id, job.user, job.queue, as_field(job.name), "--", std::to_string(resources.chunk_count()),
         std::to_string(totals.cpus), totals.bytes > 0 ? format_bytes(totals.bytes) : "--",
         walltime.count() > 0 ? in_minutes(walltime) : "--", std::string(1, pro_state(job)),
         layout.with_estimate ? estimate_of(job)
         : job.started != 0   ? in_minutes(job.elapsed)
                              : "--"},
        layout.is_wide, false);
    const auto add_below = [&](const std::string& text) {
        row +=
            (layout.below.on_one_line ? " " : "\n   ") + (text.empty() ? " -- " : printable(text));
    };
    if (layout.below.with_hosts)
        add_below(pro_hosts(job, false));
    if (layout.below.with_comment)
        add_below(comment_on(job));
    return row + "\n";
}

Report pro_report_on(const Node& node) {
    Report report{node.name};
    report.add("Mom", node.name);
    report.add("ntype", "PBS");
    report.add("state", pro_state(node));
    report.add("pcpus", std::to_string(node.cpus));
    Words jobs;
    for (const Node::Tenant& tenant : node.tenants)
        for (std::uint64_t cpu = 0; cpu < tenant.cpus; ++cpu)
            jobs.push_back(fmt::format("{}/{}", tenant.id, jobs.size()));
    report.add("jobs", joined(jobs, ", "));
    const auto add = [&](std::string_view group, std::uint64_t memory, std::uint64_t cpus,
                         std::uint64_t gpus) {
        report.add(fmt::format("resources_{}.mem", group), fmt::format("{}kb", memory * 1024));
        report.add(fmt::format("resources_{}.ncpus", group), std::to_string(cpus));
        report.add(fmt::format("resources_{}.ngpus", group), std::to_string(gpus));
    };
    report.add("resources_available.arch", "linux");
    report.add("resources_available.host", node.name);
    report.add("resources_available.vnode", node.name);
    add("available", node.memory, node.cpus, node.gpus);
    for (const std::string& property : node.properties)
        report.add("resources_available." + property, "True");
    add("assigned", node.held.memory, node.held.cpus, node.held.gpus);
    report.add("comment", node.note);
    return report;
}

std::string node_heading(const NodeTable& table) {
    return table.with_jobs ? "                                                        mem       "
                             "ncpus   nmics   ngpus\n"
                             "vnode           state           njobs   run   susp      f/t        "
                             "f/t     f/t     f/t   jobs\n"
                             "--------------- --------------- ------ ----- ------ ------------ "
                             "------- ------- ------- -------\n"
                           : "vnode           state           OS       hardware host            "
                             "queue        mem     ncpus   nmics   ngpus  comment\n"
                             "--------------- --------------- -------- -------- --------------- "
                             "---------- -------- ------- ------- ------- ---------\n";
}

std::string node_row(const Node& node, const NodeTable& table) {
    const auto cut = [&](const std::string& text) {
        return table.cuts ? text.substr(0, 15) : text;
    };
    const std::string start = fmt::format("{:<15} {:<15}", cut(node.name), cut(pro_state(node)));
    if (!table.with_jobs)
        return fmt::format("{} {:<8} {:<8} {:<15} {:<10} {:>8} {:>7} {:>7} {:>7} {}\n", start, "--",
                           "--", cut(node.name), "--", in_gigabytes(node.memory), node.cpus, 0,
                           node.gpus, node.note.empty() ? "--" : printable(node.note));
    Words jobs;
    for (const Node::Tenant& tenant : node.tenants)
        jobs.push_back(tenant.id.substr(0, tenant.id.find('.')));
    const auto free_of = [](std::uint64_t all, std::uint64_t held) {
        return fmt::format("{}/{}", beyond(all, held), all);
    };
    return fmt::format(
        "{} {:>6} {:>5} {:>6} {:>12} {:>7} {:>7} {:>7} {}\n", start, jobs.size(), jobs.size(), 0,
        in_gigabytes(beyond(node.memory, node.held.memory)) + "/" + in_gigabytes(node.memory),
        free_of(node.cpus, node.held.cpus), "0/0", free_of(node.gpus, node.held.gpus),
        jobs.empty() ? "--" : joined(jobs, ","));
}

} // namespace mortise::pbs
