// A job's attributes under TORQUE's names, and how they travel in a Slurm job.
//
// Those from qsub stand in the job's Command, which nobody can change. Later ones, from qalter
// and from the job's end, follow a mark in its Comment, behind whatever others wrote there.
#pragma once

#include <map>
#include <string>

namespace mortise::pbs {

namespace attribute {
inline constexpr const char* account = "Account_Name";
inline constexpr const char* arguments = "job_arguments";
inline constexpr const char* array = "job_array_request";
inline constexpr const char* awaited = "awaited_jobs"; ///< what is left of depend=on:N
inline constexpr const char* block = "block";
inline constexpr const char* command = "command"; ///< the operand of qsub -I is one
inline constexpr const char* depend = "depend";
inline constexpr const char* destination = "destination";
inline constexpr const char* dialect = "dialect"; ///< "pro", or absent
inline constexpr const char* error_path = "Error_Path";
inline constexpr const char* exit_status = "exit_status";
inline constexpr const char* export_all = "export_all";
inline constexpr const char* fault_tolerant = "fault_tolerant";
inline constexpr const char* group = "group_list";
inline constexpr const char* hold = "Hold_Types";
inline constexpr const char* home = "PBS_O_HOME";
inline constexpr const char* interactive = "interactive";
inline constexpr const char* join = "Join_Path";
inline constexpr const char* keep = "Keep_Files";
inline constexpr const char* kill_delay = "kill_delay";
inline constexpr const char* mail_points = "Mail_Points";
inline constexpr const char* mail_users = "Mail_Users";
inline constexpr const char* name = "Job_Name";
inline constexpr const char* output_path = "Output_Path";
inline constexpr const char* prefix = "directive_prefix";
inline constexpr const char* priority = "Priority";
inline constexpr const char* project = "project";
inline constexpr const char* quiet = "quiet";
inline constexpr const char* remove = "Remove_Files";
inline constexpr const char* rerunnable = "Rerunable";
inline constexpr const char* retry = "retry_seconds";
inline constexpr const char* shell = "Shell_Path_List";
inline constexpr const char* start_folder = "init_work_dir";
inline constexpr const char* start_time = "Execution_Time";
inline constexpr const char* submission = "submission"; ///< tells one call of qsub from any other
inline constexpr const char* submit_arguments = "submit_args";
inline constexpr const char* umask = "umask";
inline constexpr const char* users = "User_List";
inline constexpr const char* variables = "Variable_List";
inline constexpr const char* whole_nodes = "node_exclusive";
inline constexpr const char* work_folder = "PBS_O_WORKDIR";

/// Prefixes of a resource's name.
inline constexpr std::string_view wanted = "Resource_List.";
inline constexpr std::string_view used = "resources_used.";
} // namespace attribute

class Attributes : public std::map<std::string, std::string, std::less<>> {
public:
    using map::map;

    [[nodiscard]] std::string get(std::string_view name, std::string_view otherwise = "") const;
    [[nodiscard]] std::string resource(std::string_view name) const;
    [[nodiscard]] bool is_set(std::string_view flag) const { return get(flag) == "True"; }
    [[nodiscard]] bool is_pro() const { return get(attribute::dialect) == "pro"; }
    /// Whether jobs have yet to name this one in depend=before.
    [[nodiscard]] bool awaits_jobs() const { return get(attribute::awaited, "0") != "0"; }
    /// Those whose names start with `prefix`, without it.
    [[nodiscard]] Attributes under(std::string_view prefix) const;
    void override_with(const Attributes& stronger);
};

std::string format_command(const Attributes& attributes);
bool is_from_qsub(std::string_view command);

/// Both texts are the job owner's to write, so what makes no sense is skipped.
Attributes read_attributes(std::string_view command, std::string_view comment);

std::string amend_comment(std::string_view comment, const Attributes& changes);
std::string_view comment_of_others(std::string_view comment);

} // namespace mortise::pbs
