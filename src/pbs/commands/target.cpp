#include "pbs/commands/target.hpp"

#include "pbs/core/values.hpp"
#include "pbs/slurm/jobs.hpp"
#include "pbs/slurm/requests.hpp"

#include <unistd.h>

#include <algorithm>

namespace mortise::pbs::commands {
namespace {

namespace attribute = pbs::attribute;
using pbs::Code;
using pbs::Failure;

bool has_system_hold(std::string_view letters) {
    pbs::check_letters({'h', std::string(letters)}, "uos");
    return letters.find_first_of("os") != std::string_view::npos;
}

/// Such a job is held in Slurm until the others have come, whatever its user says meanwhile.
bool notes_hold_for_later(const pbs::Job& job, const char* hold) {
    if (!job.attributes().awaits_jobs())
        return false;
    slurm::update(job.id.slurm_text(),
                  {.comment = pbs::amend_comment(job.comment, {{attribute::hold, hold}})});
    return true;
}

} // namespace

std::string array_range(const pbs::Arguments& arguments) {
    if (arguments.last('t') == "") // or an unset variable would stand for the whole array
        throw Failure(Code::usage, "option -t needs a value");
    return arguments.last('t').value_or("");
}

Target::Target(const Context& context, const std::string& operand, std::string_view range)
    : id(context.server().parse_id(operand)), slurm_id(id.slurm_text()),
      records(slurm::records_of(id, slurm::Detail::brief)) {
    if (range.empty())
        return;
    if (!records.front().id.is_array || id.index)
        throw Failure(Code::bad_value, "-t needs a whole array");
    slurm_id += "_" + pbs::parse_ranges(range).indices;
}

std::vector<pbs::Job> Target::in_state(std::string_view states) const {
    std::vector<pbs::Job> found;
    std::ranges::copy_if(records, std::back_inserter(found),
                         [&](const pbs::Job& job) { return job.is_in(states); });
    const std::map<char, std::string_view> names{
        {'C', "COMPLETE"}, {'E', "EXITING"},   {'H', "HELD"},   {'Q', "QUEUED"},
        {'R', "RUNNING"},  {'S', "SUSPENDED"}, {'W', "WAITING"}};
    if (found.empty() && speaks_pro() && records.front().state == 'C')
        throw Failure(Code::finished);
    if (found.empty())
        throw Failure(Code::wrong_state, "invalid state for job - {}",
                      names.at(records.front().state));
    return found;
}

void Target::hold(std::string_view letters) const {
    const bool by_system = has_system_hold(letters);
    if (!notes_hold_for_later(in_state(living_states).front(), "u") || by_system)
        slurm::update(slurm_id, {.hold = by_system ? pbs::Hold::system : pbs::Hold::user});
}

void Target::release(std::string_view letters) const {
    const bool by_system = has_system_hold(letters);
    const std::vector<pbs::Job> jobs = in_state(living_states);
    const auto is_released = [&](const pbs::Job& job) {
        return job.hold == 'u' ? letters.find('u') != std::string_view::npos
                               : job.hold == 's' && by_system;
    };
    if (std::ranges::any_of(jobs, is_released) && !notes_hold_for_later(jobs.front(), "n"))
        slurm::update(slurm_id, {.hold = pbs::Hold::none});
}

} // namespace mortise::pbs::commands
