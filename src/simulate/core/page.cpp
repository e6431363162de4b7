#include "simulate/core/report.hpp"
#include "util/strings.hpp"

namespace mortise::simulate {
namespace {

/// Okabe and Ito's, which people with any kind of colour vision can tell apart.
constexpr std::array colours{"#767676", "#0072b2", "#d55e00", "#009e73",
                             "#cc79a7", "#e69f00", "#56b4e9"};

constexpr std::string_view style =
    "body{font:16px/1.5 system-ui,sans-serif;color:#1b1b1b;max-width:56rem;margin:2rem "
    "auto;padding:0 1rem}"
    "h2{font-size:1.15rem;margin:2rem 0 .5rem}svg{width:100%;font-size:13px}"
    "table{border-collapse:collapse;width:100%}td,th{padding:.2rem .6rem;border-bottom:1px solid "
    "#ddd;text-align:right}"
    "td:first-child,th:first-child{text-align:left}small{color:#555}"
    "i{display:inline-block;width:.8em;height:.8em;margin:0 .3em 0 1em}";

const char* colour_of(std::size_t position) {
    return colours.at(position % colours.size());
}

std::string escaped(std::string_view text) {
    std::string html;
    for (const char letter : printable(text))
        html += std::string_view("&<>\"'").find(letter) == std::string_view::npos
                    ? std::string(1, letter)
                    : fmt::format("&#{};", int{letter});
    return html;
}

std::string table_of(const Grid& grid) {
    std::string html;
    for (const auto& row : grid) {
        const char* tag = html.empty() ? "th" : "td";
        html += "<tr>";
        for (const std::string& cell : row)
            html += fmt::format("<{0}>{1}</{0}>", tag, escaped(cell));
        html += "</tr>\n";
    }
    return "<table>" + html + "</table>\n";
}

/// Without a `whole`, the largest figure has the full width.
template <typename Figure>
std::string bars(const char* title, std::span<const Outcome> outcomes, Figure figure_of,
                 double whole = 0) {
    for (const Outcome& outcome : outcomes)
        whole = std::max({whole, std::invoke(figure_of, outcome), 1e-9});
    std::string marks;
    for (std::size_t position = 0; position < outcomes.size(); ++position) {
        const double figure = std::invoke(figure_of, outcomes[position]);
        const double width = 560 * figure / whole;
        marks += fmt::format(
            R"(<g transform="translate(220 {}) "><text x="-8" y="15" text-anchor="end">{}</text>)"
            R"(<rect width="{:.1f}" height="20" fill="{}"/><text x="{:.1f}" y="15">{:.1f}</text></g>)",
            26 * position, escaped(outcomes[position].setup), width, colour_of(position), width + 6,
            figure);
    }
    return fmt::format(
        R"(<h2>{0}</h2><svg viewBox="0 0 860 {1}" role="img" aria-label="{0}">{2}</svg>)", title,
        26 * outcomes.size(), marks);
}

std::string lines(const char* title, std::span<const Outcome> outcomes,
                  std::vector<double> Outcome::*course, Time span) {
    std::string marks;
    for (int percent = 0; percent <= 100; percent += 25)
        marks += fmt::format(
            R"(<path d="M50 {0}H850" stroke="#ddd"/><text x="44" y="{0}" dy="4" text-anchor="end">{1}%</text>)",
            210 - 2 * percent, percent);
    const bool in_days = span > 3L * 86400;
    for (int part = 0; part <= 4; ++part)
        marks += fmt::format(R"(<text x="{}" y="230" text-anchor="{}">{:.3g} {}</text>)",
                             50 + 200 * part, part == 4 ? "end" : "middle",
                             static_cast<double>(span * part) / 4 / (in_days ? 86400 : 3600),
                             in_days ? "days" : "hours");
    std::string legend;
    for (std::size_t position = 0; position < outcomes.size(); ++position) {
        const std::vector<double>& figures = outcomes[position].*course;
        std::string points;
        for (std::size_t part = 0; part < figures.size(); ++part)
            points += fmt::format("{:.1f},{:.1f} ",
                                  50 + 800 * (static_cast<double>(part) + 0.5) /
                                           static_cast<double>(figures.size()),
                                  210 - 2 * figures[part]);
        marks += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"/>)",
                             points, colour_of(position));
        legend += fmt::format(R"(<i style="background:{}"></i>{})", colour_of(position),
                              escaped(outcomes[position].setup));
    }
    return fmt::format(
        R"(<h2>{0}</h2><svg viewBox="0 0 860 240" role="img" aria-label="{0}">{1}</svg><small>{2}</small>)",
        title, marks, legend);
}

} // namespace

std::string page_of(std::span<const Outcome> outcomes, const Workload& workload,
                    const std::string& title) {
    std::string notes;
    for (const std::string& note : workload.notes)
        notes += fmt::format("<li>{}</li>", escaped(note));
    for (const Outcome& outcome : outcomes)
        for (const auto& [message, count] : outcome.refusals)
            notes += fmt::format("<li>{} refused {}: {}</li>", escaped(outcome.setup),
                                 counted(count, "job"), escaped(message));
    return fmt::format(
               R"(<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">)"
               "<title>{0}</title><style>{1}</style><h1>{0}</h1><p>The same {2}, replayed on "
               "Slurm's own scheduler under each set-up. "
               "An idle device is stranded while its node lacks the {3} and {4} that a usual job "
               "needs with it.</p>\n",
               escaped(title), style, counted(workload.arrivals.size(), "job"),
               counted(workload.usual_need.cores, "CPU"), format_size(workload.usual_need.memory)) +
           bars("Device time used, %", outcomes, &Outcome::device_use, 100) +
           bars("Core time used, %", outcomes, &Outcome::core_use, 100) +
           bars("Stranded device-hours", outcomes, &Outcome::stranded_device_hours) +
           bars("Mean wait of device jobs, minutes", outcomes,
                [](const Outcome& one) { return one.device_wait.mean / 60; }) +
           bars("Mean wait of CPU jobs, minutes", outcomes,
                [](const Outcome& one) { return one.cpu_wait.mean / 60; }) +
           lines("Devices in use", outcomes, &Outcome::device_course, workload.span) +
           lines("Cores in use", outcomes, &Outcome::core_course, workload.span) +
           "<h2>All figures</h2>" + table_of(figures_of(outcomes)) + "<h2>Projects</h2>" +
           table_of(bills_of(outcomes)) +
           (notes.empty() ? "" : "<h2>Notes</h2><ul>" + notes + "</ul>") + "</html>\n";
}

} // namespace mortise::simulate
