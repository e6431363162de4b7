#include "pbs/core/job_format.hpp"

#include "pbs/core/dependencies.hpp"
#include "pbs/core/output.hpp"
#include "pbs/core/values.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

constexpr std::string_view missing = " -- ";
constexpr std::size_t name_width = 16;
constexpr std::size_t hosts_width = 74;

std::string shortened(std::string name) {
    if (name.size() <= name_width)
        return name;
    std::size_t start = name.size() - (name_width - 3);
    while (start < name.size() && continues_character(name[start]))
        ++start;
    return "..." + name.substr(start);
}

std::string exec_host(const Job& job, const Resources& resources) {
    const std::vector<std::uint64_t> slots = slots_of(job, resources);
    Words parts;
    for (std::size_t at = 0; at < slots.size(); ++at)
        parts.push_back(job.hosts[at].name + "/" + slot_range(0, or_one(slots[at])));
    return joined(parts, "+");
}

std::string memory_of(const Job& job, const Attributes& attributes) {
    return is_from_qsub(job.command) || job.memory == 0 ? attributes.resource("mem")
                                                        : format_bytes(job.memory << 20U);
}

std::string time_or(std::chrono::seconds time, std::string_view otherwise) {
    return time.count() > 0 ? format_time(time) : std::string(otherwise);
}

std::string output_path(const Job& job, const Attributes& attributes, Stream stream,
                        const Server& server) {
    const std::string path = is_from_qsub(job.command)
                                 ? output_file(job, attributes, stream, server).string()
                             : stream == Stream::output ? job.slurm_output
                                                        : job.slurm_error;
    return path.empty() ? "" : job.submit_host + ":" + path;
}

std::string variable_list(const Job& job, const Attributes& attributes, const Server& server,
                          const Environment& listed) {
    Words items{"PBS_O_QUEUE=" + attributes.get(attribute::destination, job.queue)};
    const auto add = [&](std::string_view name, std::string_view value) {
        items.push_back(fmt::format("{}=", name));
        for (const char letter : value)
            items.back() += letter == ',' ? std::string("\\,") : std::string(1, letter);
    };
    if (attributes.contains(attribute::home))
        add("PBS_O_HOME", attributes.get(attribute::home));
    add("PBS_O_LOGNAME", job.user);
    add("PBS_O_WORKDIR", attributes.get(attribute::work_folder, job.submit_folder));
    add("PBS_O_HOST", job.submit_host);
    add("PBS_O_SERVER", server.name());
    for (const auto& [name, value] : listed)
        add(name, value);
    return joined(items, ",");
}

} // namespace

std::string as_field(std::string_view text) {
    std::string word = text.empty() ? "--" : printable(text);
    std::ranges::replace(word, ' ', '_');
    return word;
}

/// Slurm does not know it, so until the shepherd has measured it, the time run stands in.
std::string cpu_time(const Job& job) {
    if (job.started == 0)
        return "";
    const std::string name = std::string(attribute::used) + "cput";
    return job.state == 'C' ? read_attributes("", job.comment).get(name, format_time(job.elapsed))
                            : format_time(job.elapsed);
}

std::string comment_on(const Job& job) {
    return job.reason.empty() ? std::string(comment_of_others(job.comment))
                              : "Not Running: " + job.reason;
}

Attributes resource_list(const Job& job, const Attributes& attributes, const Resources& resources) {
    Attributes list = attributes.under(attribute::wanted);
    std::erase_if(list, [](const auto& entry) { // they become the names of XML elements
        return entry.first.empty() ||
               entry.first.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") !=
                   std::string::npos ||
               std::isdigit(entry.first[0]) != 0;
    });
    if (std::ranges::none_of(list, [](const auto& entry) { return is_layout(entry.first); })) {
        const Chunk& chunk = resources.chunks.front();
        list["nodes"] = fmt::format("{}:ppn={}", chunk.count, chunk.slots);
    }
    list["mem"] = memory_of(job, attributes);
    list["nodect"] = std::to_string(job.nodes);
    list["walltime"] = time_or(walltime_of(job, resources), "");
    return list;
}

std::string slot_range(std::uint64_t first, std::uint64_t count) {
    return count > 1 ? fmt::format("{}-{}", first, first + count - 1) : std::to_string(first);
}

std::string_view short_heading() {
    return "Job ID                    Name             User            Time Use S Queue\n"
           "------------------------- ---------------- --------------- -------- - -----\n";
}

std::string short_row(const Job& job, const Server& server) {
    const std::string time = cpu_time(job);
    return fmt::format("{:<26.26} {:<16} {:<15.15} {:>8} {} {:<15.15}\n", server.full_id(job.id),
                       shortened(as_field(job.full_name())), job.user,
                       time.empty() ? "0" : as_field(time), job.state, job.queue);
}

std::string wide_heading(const Server& server) {
    return fmt::format("\n{}: \n{:82}Req'd       Req'd       Elap\n"
                       "Job ID                  Username    Queue    Jobname          SessID  NDS  "
                       " TSK   Memory      Time    S   Time\n"
                       "----------------------- ----------- -------- ---------------- ------ ----- "
                       "------ --------- --------- - ---------\n",
                       server.name(), "");
}

std::string wide_row(const Job& job, const Server& server, const WideLayout& layout) {
    const Attributes attributes = job.attributes();
    const Resources resources = resources_of(job, attributes);
    const std::string memory = memory_of(job, attributes);
    const bool shows_time = job.started != 0 && job.state != 'C';
    std::string row = fmt::format(
        "{:<23.22} {:<11.11} {:<8.8} {:<16.16} {:>6.6} {:>5} {:>6} {:>9.9} {:>9.9} {} {:>9.9}",
        server.full_id(job.id), job.user, job.queue, as_field(job.full_name()), missing, job.nodes,
        resources.slots(), memory.empty() ? std::string(missing) : as_field(memory),
        time_or(walltime_of(job, resources), missing), job.state,
        shows_time ? format_time(job.elapsed) : std::string(missing));
    const auto add_below = [&](const std::string& text) {
        const std::string line = text.empty() ? std::string(missing) : printable(text);
        const std::size_t width = layout.on_one_line ? line.size() : hosts_width;
        for (std::size_t start = 0; start < line.size(); start += width)
            row += (layout.on_one_line ? "   " : "\n   ") + line.substr(start, width);
    };
    if (layout.with_hosts)
        add_below(exec_host(job, resources));
    if (layout.with_comment)
        add_below(comment_on(job));
    return row + "\n";
}

Report report_on(const Job& job, const Server& server, const Environment& listed) {
    const Attributes attributes = job.attributes();
    const Resources resources = resources_of(job, attributes);
    const std::string depend = format_dependencies(job, attributes, server);
    Report report{server.full_id(job.id)};
    const auto copy = [&](const char* name, std::string_view otherwise = "") {
        report.add(name, attributes.get(name, otherwise));
    };
    report.add(attribute::name, job.full_name());
    report.add("Job_Owner", job.user + "@" + job.submit_host);
    if (job.started != 0) {
        report.add("resources_used.cput", cpu_time(job));
        copy("resources_used.mem");
        report.add("resources_used.walltime", format_time(job.elapsed));
    }
    report.add("job_state", {job.state});
    report.add("queue", job.queue);
    report.add("server", server.name());
    report.add(attribute::account, job.account);
    report.add_date("ctime", job.submitted);
    report.add(attribute::depend, depend);
    report.add(attribute::error_path, output_path(job, attributes, Stream::error, server));
    report.add("exec_host", exec_host(job, resources));
    if (job.state == 'W')
        report.add_date(attribute::start_time, job.eligible);
    report.add(attribute::hold, {hold_of(job)});
    copy(attribute::interactive);
    copy(attribute::join, "n");
    copy(attribute::keep, "n");
    copy(attribute::mail_points, "a");
    copy(attribute::mail_users);
    report.add_date("mtime", std::max({job.submitted, job.started, job.ended}));
    report.add(attribute::output_path, output_path(job, attributes, Stream::output, server));
    copy(attribute::priority, "0");
    report.add_date("qtime", job.submitted);
    report.add(attribute::rerunnable, job.rerunnable ? "True" : "False");
    for (const auto& [name, value] : resource_list(job, attributes, resources))
        report.add(std::string(attribute::wanted) + name, value);
    copy(attribute::shell);
    report.add(attribute::variables, variable_list(job, attributes, server, listed));
    report.add("euser", job.user);
    report.add("comment", comment_on(job));
    report.add_date("etime", job.eligible);
    if (const auto status = exit_status_of(job, attributes))
        report.add(attribute::exit_status, std::to_string(*status));
    copy(attribute::submit_arguments);
    if (job.id.index)
        report.add("job_array_id", std::to_string(*job.id.index));
    copy(attribute::array);
    report.add_date("start_time", job.started);
    if (job.started != 0)
        report.add("start_count", std::to_string(job.reruns + 1));
    report.add_date("comp_time", job.ended);
    report.add("submit_host", job.submit_host);
    copy(attribute::start_folder);
    copy(attribute::arguments);
    return report;
}

} // namespace mortise::pbs
