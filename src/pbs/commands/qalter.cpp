// qalter and qmove.
#include "pbs/commands/commands.hpp"
#include "pbs/commands/identity.hpp"
#include "pbs/commands/target.hpp"
#include "pbs/core/dependencies.hpp"
#include "pbs/core/site_resources.hpp"
#include "pbs/core/values.hpp"
#include "pbs/slurm/requests.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs::commands {
namespace {

namespace attribute = pbs::attribute;
using pbs::Attributes;
using pbs::Code;
using pbs::Failure;

/// Whether Slurm itself acts on it, for a job of either world.
bool is_slurm_setting(const std::string& name) {
    const pbs::Words names{attribute::account,     attribute::depend,     attribute::mail_points,
                           attribute::mail_users,  attribute::name,       attribute::project,
                           attribute::priority,    attribute::rerunnable, attribute::start_time,
                           "Resource_List.advres", "Resource_List.qos",   "Resource_List.walltime"};
    return std::ranges::count(names, name) > 0;
}

void check_alterable(const pbs::Job& job, const Attributes& changes) {
    const pbs::Words fixed{attribute::block, attribute::interactive, attribute::whole_nodes,
                           "Resource_List.blocks", "Resource_List.fpga_image"};
    for (const auto& [name, value] : changes) {
        if (std::ranges::count(fixed, name) > 0)
            throw Failure(Code::unsupported, "{} cannot be changed: submit the job again", name);
        if (!is_slurm_setting(name) && !pbs::is_from_qsub(job.command))
            throw Failure(Code::unsupported, "{} of a job from sbatch: use scontrol update", name);
        if (!is_slurm_setting(name) && !job.is_in(waiting_states))
            throw Failure(Code::running, "{}", name);
    }
}

/// scontrol can give a job several.
Queue first_queue_of(Context& context, const pbs::Job& job) {
    return context.queues_at(job.queue.substr(0, job.queue.find(','))).front();
}

/// What must be asked of Slurm anew, if anything.
std::optional<Request> new_layout(Context& context, const pbs::Job& job, const Attributes& after,
                                  const Queue& queue) {
    if (!pbs::is_from_qsub(job.command))
        return std::nullopt;
    pbs::Warnings warnings;
    const auto wanted = context.requests_for(pbs::read_resources(after, warnings), queue);
    auto had = context.requests_for(pbs::resources_of(job, job.attributes()),
                                    first_queue_of(context, job));
    for (Request& request : had)
        request.queues = queue.name;
    if (wanted == had)
        return std::nullopt;
    if (wanted.size() + had.size() > 2 || wanted[0].whole_nodes != had[0].whole_nodes ||
        wanted[0].min_nodes == 0 || !after.resource("fpga_image").empty())
        throw Failure(Code::unsupported, "Slurm cannot give the job that layout: submit it again");
    return wanted[0];
}

std::string new_dependency(const Context& context, const std::string& text) {
    const pbs::Dependencies dependencies =
        pbs::read_dependencies(text, context.server(), Context::find);
    if (dependencies.awaited > 0 || !dependencies.followers.empty())
        throw Failure(Code::bad_dependency, "qalter takes only the after types");
    return dependencies.after;
}

void alter(Context& context, const Target& target, Attributes changes) {
    const pbs::Job job = target.in_state(living_states).front();
    check_alterable(job, changes);
    if (!changes.resource("ncpus").empty())
        context.select_for_ncpus(changes, first_queue_of(context, job));
    Attributes after = job.attributes();
    after.override_with(changes);

    pbs::Settings settings = pbs::settings_of(changes);
    if (settings.mail_points)
        settings.mail_points = after.get(attribute::mail_points, "a");
    if (changes.contains(attribute::depend))
        settings.dependency = new_dependency(context, changes.get(attribute::depend));
    std::optional<Request> layout;
    if (!changes.under(attribute::wanted).empty()) {
        const Queue queue = first_queue_of(context, job);
        pbs::check_walltime(pbs::parse_time(changes.get("Resource_List.walltime", "0")), queue);
        layout = new_layout(context, job, after, queue);
        const auto licenses = [&](const Attributes& attributes) {
            return licenses_of(resources_of(job, attributes), context.site().pbs);
        };
        if (licenses(after) != licenses(job.attributes()))
            settings.licenses = licenses(after);
    }
    slurm::update(target.slurm_id, settings, layout);

    // Slurm applies what it can of an update that it refuses, so this waits for its consent.
    Attributes notes = changes;
    for (const char* name :
         {attribute::account, attribute::depend, attribute::name, attribute::rerunnable})
        notes.erase(name);
    if (!notes.empty() && pbs::is_from_qsub(job.command))
        slurm::update(target.slurm_id, {.comment = pbs::amend_comment(job.comment, notes)});
}

Attributes read_changes(const pbs::Arguments& arguments, const pbs::Server& server) {
    std::vector<pbs::Option> options = arguments.options;
    std::erase_if(options, [](const pbs::Option& option) {
        return std::string_view("hqt").find(option.letter) != std::string_view::npos;
    });
    pbs::Warnings warnings;
    Attributes changes = pbs::attributes_of(options, std::time(nullptr), warnings);
    apply_dialect(changes, speaks_pro());
    check_identity(changes);
    changes.erase(attribute::users);
    changes.erase(attribute::group);
    localize_output(changes, server, warnings);
    for (const char* name : {attribute::output_path, attribute::error_path})
        if (changes.contains(name) && changes[name].find_first_of("$~") != 0)
            changes[name] = current_folder() / changes[name];
    pbs::read_resources(changes, warnings);
    warn(warnings);
    return changes;
}

} // namespace

int qalter(const pbs::Arguments& arguments) {
    refuse_options(arguments, "nvx", "submit the job again");
    Context context;
    const Attributes changes = read_changes(arguments, context.server());
    const std::string array = array_range(arguments);
    const auto percent = array.find('%');
    return for_each_operand(arguments.all_operands(), [&](const std::string& operand) {
        const Target target(context, operand, array.substr(0, percent));
        if (!changes.empty())
            alter(context, target, changes);
        if (percent != std::string::npos)
            slurm::update(target.id.slurm_text(),
                          {.array = std::to_string(
                               pbs::parse_ranges("0" + array.substr(percent)).running_at_once)});
        if (const auto letters = arguments.last('h'); letters == "n")
            target.release("us");
        else if (letters)
            target.hold(*letters);
    });
}

int qmove(const pbs::Arguments& arguments) {
    const pbs::Words operands = arguments.all_operands();
    if (operands.size() < 2)
        throw Failure(Code::usage, "name a queue and a job");
    Context context;
    const Queue queue = context.queues_at(operands.front()).front();
    const pbs::Words ids(operands.begin() + 1, operands.end());
    return for_each_operand(ids, [&](const std::string& operand) {
        const Target target(context, operand);
        const pbs::Job job = target.in_state(waiting_states).front();
        pbs::check_walltime(job.time_limit, queue);
        slurm::update(target.slurm_id, {.queue = queue.name},
                      new_layout(context, job, job.attributes(), queue));
    });
}

} // namespace mortise::pbs::commands
