#include "submit/dry_run.hpp"

#include "cli/conf_commands.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "cli/table.hpp"
#include "slurmconf/conf_file.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace mortise::cli {
namespace {

std::string controller_log() {
    const std::filesystem::path conf = local_slurm_conf({});
    std::string log =
        value_in(slurmconf::cluster_settings(slurmconf::read_conf(conf)), "slurmctldlogfile");
    if (log.empty())
        throw Error("{} has no SlurmctldLogFile: try `journalctl -u slurmctld | mortise dry-run -`",
                    conf.string());
    return log;
}

void add_log(const std::string& file, DryRunSum& sum) {
    std::ifstream log(file == "-" ? "/dev/stdin" : file);
    for (std::string line; std::getline(log, line);)
        sum.add(line);
    if (!log.eof())
        throw Error("cannot read {}: name slurmctld's log, as a user who may read it", quote(file));
}

} // namespace

void dry_run_command(const std::vector<std::string>& logs, bool json) {
    DryRunSum sum;
    for (const std::string& file : logs.empty() ? std::vector{controller_log()} : logs)
        add_log(file, sum);
    Json list = Json::array();
    std::vector<Row> table{heading({"JOBS", "USERS", "WOULD"})};
    for (const DryRunSum::Row& row : sum.rows()) {
        list.push_back({{"jobs", row.count},
                        {"users", row.users.size()},
                        {"would", row.decision},
                        {"refused", row.is_refusal}});
        table.push_back({{std::to_string(row.count), Tone::plain, true},
                         {std::to_string(row.users.size()), Tone::plain, true},
                         {printable(row.decision), row.is_refusal ? Tone::fault : Tone::plain}});
    }
    if (json)
        print_json(list);
    else if (list.empty())
        print_paragraph("The log has nothing from a dry run. It must be plain text, and "
                        "SlurmctldDebug at least info.");
    else
        print_table(table);
}

} // namespace mortise::cli
