// What `sacct -P` prints, also after a stay in a spreadsheet.
#include "budget/ledger/calendar.hpp"
#include "budget/ledger/csv.hpp"
#include "budget/pricing/tres.hpp"
#include "simulate/core/history.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"

#include <algorithm>
#include <ctime>

namespace mortise::simulate {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view sacct_command =
    "sacct -aXDP -S DATE -o JobID,Account,Partition,Submit,Eligible,Start,End,Timelimit,ReqTRES,"
    "NNodes,State,AdminComment";

/// sacct itself quotes nothing, so with its own delimiter a quote in a job's name is only text.
Cells cells_of(std::string_view line, char separator) {
    if (separator != '|' || line.starts_with('"')) {
        auto rows = ledger::parse_csv(line, separator);
        return rows.empty() ? Cells{} : std::move(rows.front().cells);
    }
    Cells cells;
    for (std::size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1)
        cells.emplace_back(trim(line.substr(start, (end = line.find(separator, start)) - start)));
    return cells;
}

/// Seconds since 1970, or a day in any spelling with a time of day. Zero for none.
Time moment_in(std::string_view text) {
    if (text.empty() || is_among("unknown none n/a", lower_case(text)))
        return 0;
    if (const auto seconds = parse_real(text); seconds && *seconds > 1e8 && *seconds < 1e11)
        return static_cast<Time>(*seconds);
    const std::size_t gap = text.substr(0, text.find(':')).find_last_of("Tt -");
    std::tm moment{};
    const std::string clock = upper_case(text.substr(gap + 1));
    const auto is_like = [&](const char* format) {
        const char* rest = strptime(clock.c_str(), format, &(moment = {}));
        return rest != nullptr && *rest == '\0';
    };
    if (gap == std::string_view::npos ||
        std::ranges::none_of(std::array{"%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p"}, is_like))
        throw Error("{} is no day with a time: unset SLURM_TIME_FORMAT, for 2027-03-31T14:05:00",
                    quote(text));
    const ledger::Period period = ledger::parse_period(text.substr(0, gap));
    if (period.first != period.last)
        throw Error("{} has no year: unset SLURM_TIME_FORMAT", quote(text));
    const std::chrono::year_month_day day = period.first;
    moment.tm_year = static_cast<int>(day.year()) - 1900;
    moment.tm_mon = static_cast<int>(static_cast<unsigned>(day.month())) - 1;
    moment.tm_mday = static_cast<int>(static_cast<unsigned>(day.day()));
    moment.tm_isdst = -1;
    return std::mktime(&moment);
}

std::uint64_t minutes_in(std::string_view text) {
    if (text.empty() || is_among("unlimited partition_limit invalid", lower_case(text)))
        return 0;
    if (const auto minutes = parse_count(text))
        return *minutes;
    return divide_up(static_cast<std::uint64_t>(parse_duration(text).count()), 60);
}

class Table {
public:
    Table(const Cells& header, char separator) : separator_(separator), width_(header.size()) {
        for (std::size_t position = 0; position < header.size(); ++position)
            columns_.emplace(lower_case(header[position]), position);
        std::vector<std::string_view> missing;
        for (const std::string_view names :
             {"Submit Eligible", "Start", "End", "Timelimit TimelimitRaw", "ReqTRES AllocTRES"})
            if (std::ranges::none_of(split(names, " "), [&](std::string_view name) {
                    return columns_.contains(lower_case(name));
                }))
                missing.push_back(split(names, " ").front());
        if (!missing.empty())
            throw Error("there is no column {}: save the history with `{}`",
                        joined(missing, " or "), sacct_command);
    }

    /// Empty for a step, an empty row, or the header again.
    [[nodiscard]] std::optional<PastJob> job_in(std::string_view line) const {
        const Cells cells = with_lists_joined(cells_of(line, separator_));
        const auto cell = [&](const char* name, const char* other = "") -> std::string_view {
            for (const char* key : {name, other})
                if (const auto column = columns_.find(key); column != columns_.end() &&
                                                            column->second < cells.size() &&
                                                            !cells[column->second].empty())
                    return cells[column->second];
            return "";
        };
        if (std::ranges::all_of(cells, &std::string::empty) ||
            lower_case(cell("start")) == "start" ||
            (cell("jobid", "jobidraw").find('.') != std::string_view::npos &&
             cell("timelimit", "timelimitraw").empty()))
            return std::nullopt;
        if (cells.size() != width_ && !cells.back().empty() && cells.size() + 1 != width_)
            throw Error("it has {} where the header has {}: leave out columns of free text, such "
                        "as JobName",
                        counted(cells.size(), "column"), width_);
        PastJob job{.project = std::string(cell("account")),
                    .queues = std::string(cell("partition")),
                    .arrived = std::max(moment_in(cell("submit")), moment_in(cell("eligible"))),
                    .started = moment_in(cell("start")),
                    .ended = moment_in(cell("end")),
                    .minutes = minutes_in(cell("timelimit", "timelimitraw")),
                    .nodes = parse_count(cell("nnodes", "allocnodes")).value_or(0),
                    .admin_comment = std::string(cell("admincomment"))};
        const std::string resources = lower_case(cell("reqtres", "alloctres"));
        add_resources(job.asked, resources);
        for (const std::string_view item : split(resources, ","))
            if (job.nodes == 0 && item.starts_with("node="))
                job.nodes = parse_count(item.substr(5)).value_or(0);
        // Slurm gives a job that was cancelled while it waited its end as a start.
        if (job.started == job.ended && lower_case(cell("state")).starts_with("cancelled"))
            job.started = 0;
        if (job.started > 0 && job.asked.cpus == 0)
            throw Error("{} names no CPUs: it should be like cpu=4,mem=8G", quote(resources));
        return job;
    }

private:
    /// With --delimiter=, the commas of "cpu=1,mem=2G" part it too.
    [[nodiscard]] Cells with_lists_joined(Cells cells) const {
        const auto key_of = [](const std::string& cell) {
            const std::size_t equals = cell.rfind(',') + 1;
            return cell.find('=') == std::string::npos
                       ? ""
                       : cell.substr(equals, cell.find('=', equals) - equals);
        };
        // A list starts with billing, or else with cpu.
        for (std::size_t position = 1;
             separator_ == ',' && position < cells.size() && cells.size() > width_;)
            if (const std::string last = key_of(cells[position - 1]),
                next = key_of(cells[position]);
                !last.empty() && !next.empty() && !next.starts_with("mortise:") &&
                next != "billing" && (next != "cpu" || last == "billing")) {
                cells[position - 1] += "," + cells[position];
                cells.erase(cells.begin() + static_cast<std::ptrdiff_t>(position));
            } else {
                ++position;
            }
        return cells;
    }

    char separator_;
    std::size_t width_;
    std::map<std::string, std::size_t> columns_;
};

std::optional<Table> table_under(std::string_view line) {
    for (const char separator : {'|', ',', ';', '\t'})
        if (const Cells cells = cells_of(line, separator);
            std::ranges::count_if(cells, [](const std::string& cell) {
                return is_among("jobid jobidraw submit start end state partition reqtres",
                                lower_case(cell));
            }) >= 2)
            return Table(cells, separator);
    return std::nullopt;
}

} // namespace

std::vector<PastJob> parse_sacct(std::string_view text) {
    constexpr unsigned last_title = 100;
    std::vector<PastJob> jobs;
    std::optional<Table> table;
    for (unsigned number = 1; !text.empty() && (table || number <= last_title); ++number) {
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
        if (!table) {
            table = table_under(line);
            continue;
        }
        try {
            if (auto job = table->job_in(line))
                jobs.push_back(std::move(*job));
        } catch (const Error& fault) {
            throw Error("line {}: {}", number, fault.what());
        }
    }
    if (!table)
        throw Error("no line has sacct's headings, parted by |: save the history with `{}`",
                    sacct_command);
    return jobs;
}

} // namespace mortise::simulate
