#include "os/posix.hpp"
#include "pbs/commands/commands.hpp"
#include "pbs/commands/identity.hpp"
#include "pbs/commands/interactive.hpp"
#include "pbs/core/dependencies.hpp"
#include "pbs/core/job_script.hpp"
#include "pbs/core/site_resources.hpp"
#include "pbs/core/variables.hpp"
#include "pbs/slurm/jobs.hpp"
#include "pbs/slurm/requests.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace mortise::pbs::commands {
namespace {

namespace fs = std::filesystem;
namespace attribute = pbs::attribute;
using namespace std::chrono_literals;
using pbs::Attributes;
using pbs::Code;
using pbs::Failure;

constexpr std::size_t longest_script = 3U << 20U; // Slurm takes 4 MiB, with the variables

/// What the user has asked for.
struct JobToSubmit {
    Attributes attributes;
    pbs::JobScript job_script;
    pbs::Warnings warnings;
};

std::string read_script(const std::string& operand) {
    const Descriptor file(operand == "-" ? dup(STDIN_FILENO) : open(operand.c_str(), O_RDONLY));
    try {
        std::string script(
            without_byte_order_mark(read_all(checked(file.number(), "open it"), longest_script)));
        pbs::check_script(script);
        return script;
    } catch (const Error& error) {
        throw Error("script file {} cannot be loaded: {}", quote(operand), error.what());
    }
}

std::string without_image(std::string resources) {
    constexpr std::string_view key = "fpga_image=";
    for (auto place = lower_case(resources).find(key); place != std::string::npos;
         place = lower_case(resources).find(key, place)) {
        place += key.size();
        resources.replace(place, resources.find(',', place) - place, "...");
    }
    return resources;
}

/// Every user can read these, so the values of -v and the name of an image are left out.
std::string public_arguments(const pbs::Arguments& arguments) {
    pbs::Words words;
    for (const auto& [letter, value] : arguments.options) {
        if (letter != 'v')
            words.push_back({'-', letter});
        if (letter != 'v' && !value.empty())
            words.push_back(letter == 'l' ? without_image(value) : value);
    }
    words.insert(words.end(), arguments.operands.begin(), arguments.operands.end());
    return shell_words(words);
}

JobToSubmit read_order(const pbs::Arguments& arguments, const Environment& own, bool is_pro) {
    const std::time_t now = std::time(nullptr);
    JobToSubmit order;
    const Attributes typed = pbs::attributes_of(arguments.options, now, order.warnings);
    const bool is_interactive = typed.is_set(attribute::interactive);
    const pbs::Words& operands = arguments.operands;
    if (operands.size() + (arguments.command.empty() ? 0 : 1) > 1)
        throw Failure(Code::usage,
                      "there can be only one script: give its arguments with -F \"...\"");
    if (typed.contains(attribute::command) && (!is_interactive || operands.empty()))
        throw Failure(Code::usage, "-x needs -I and a command");

    order.attributes[attribute::name] = "STDIN";
    if (!arguments.command.empty() || typed.contains(attribute::command)) {
        order.job_script.script = operands.empty() ? shell_words(arguments.command) : operands[0];
        if (is_interactive)
            order.attributes[attribute::command] = "True";
    } else if (!operands.empty() || !is_interactive) {
        const std::string operand = operands.empty() ? "-" : operands[0];
        order.job_script.script = read_script(operand);
        if (operand != "-")
            order.attributes[attribute::name] = fs::path(operand).filename();
        const std::string prefix = typed.get(
            attribute::prefix, own.contains("PBS_DPREFIX") ? own.at("PBS_DPREFIX") : "#PBS");
        order.attributes.override_with(
            pbs::read_directives(order.job_script.script, prefix, now, order.warnings,
                                 is_pro ? Precedence::first : Precedence::last));
    }
    order.attributes.override_with(typed);
    apply_dialect(order.attributes, is_pro);
    if (is_pro) {
        order.attributes[attribute::dialect] = "pro";
        order.attributes.erase(attribute::fault_tolerant); // there, -f keeps qsub in the foreground
    }
    order.attributes[attribute::submit_arguments] = public_arguments(arguments);
    return order;
}

void check_order(const JobToSubmit& order) {
    check_identity(order.attributes);
    pbs::split_words(order.attributes.get(attribute::arguments));
    if (!order.attributes.is_set(attribute::interactive)) {
        if (trim(order.job_script.script).empty())
            throw Error("the script is empty");
        return;
    }
    if (order.attributes.contains(attribute::array))
        throw Failure(Code::usage, "an interactive job cannot be an array: leave out -t");
    if (!order.attributes.is_set(attribute::command) && isatty(STDIN_FILENO) == 0)
        throw Error("standard input must be a terminal for an interactive job: give a command "
                    "with -x");
}

/// Makes the order mean the same on any host and in any folder.
void anchor(JobToSubmit& order, const Environment& own, const pbs::Server& server) {
    Attributes& attributes = order.attributes;
    attributes[attribute::home] = home_folder();
    for (const auto& [name, letter] :
         {std::pair(attribute::start_folder, 'd'), std::pair(attribute::work_folder, 'w')}) {
        if (!attributes.contains(name))
            continue;
        fs::path folder =
            (current_folder() / attributes[name] / "").lexically_normal().parent_path();
        if (!fs::is_directory(folder))
            throw Error("-{} {} is no folder: make it first", letter, quote(attributes[name]));
        attributes[name] = folder;
    }
    localize_output(attributes, server, order.warnings);

    order.job_script.listed =
        pbs::listed_variables(attributes.get(attribute::variables), own, order.warnings);
    attributes.erase(attribute::variables);
    order.job_script.exported = pbs::origin_variables(own);
    if (order.attributes.is_set(attribute::export_all))
        order.job_script.exported.merge(pbs::exported_variables(own));
    attributes[attribute::submission] = fmt::format(
        "{:x}.{:x}", getpid(), std::chrono::system_clock::now().time_since_epoch().count());
}

/// A job with an image needs a card, whether or not it says so.
void add_image(const Context& context, const Environment& own, JobToSubmit& order,
               pbs::Resources& resources, slurm::Submission& submission) {
    const std::string image = order.attributes.resource("fpga_image");
    unsetenv(job_image_variable);
    if (image.empty())
        return;
    if (!context.site().has_fpgas())
        throw Failure(Code::unknown_resource, "fpga_image: this site has no FPGA cards");
    const auto [status, answer] = run_captured(
        {library_folder() / "describe-image", image, order.attributes.get(attribute::depend)}, own,
        context.site().fpga.load_timeout);
    if (status != 0)
        throw Failure(Code::bad_value, "{}", status ? answer : "reading the image took too long");
    const std::string source = answer.substr(0, answer.find('\0'));
    order.attributes[std::string(attribute::wanted) + "fpga_image"] =
        source.starts_with('/') ? "private" : source;
    setenv(job_image_variable, source.c_str(), 1); // for the step of an interactive job
    submission.environment[job_image_variable] = source;
    submission.image_request = answer.substr(source.size() + 1);
    if (std::ranges::none_of(resources.chunks, &pbs::Chunk::fpgas))
        resources.chunks.front().fpgas = 1;
}

void add_script(const JobToSubmit& order, const Environment& own, slurm::Submission& submission) {
    submission.command = pbs::format_command(order.attributes);
    submission.folder = current_folder();
    submission.script = pbs::seal(
        order.job_script, order.attributes.is_set(attribute::interactive)
                              ? "exec /bin/sleep 3650d"
                              : fmt::format("exec {} {} \"$0\"",
                                            shell_word((program_folder() / "mortise-pbs").string()),
                                            shepherd_option));
    const mode_t mask = umask(0);
    umask(mask);
    submission.environment.insert(
        {{pbs::shepherd_variable, order.attributes.get(attribute::submission)},
         {"SLURM_SUBMIT_DIR", submission.folder},
         {"SLURM_UMASK", fmt::format("0{:03o}", mask)}});
    // For the parts of a heterogeneous job, Slurm leaves this to sbatch.
    if (const auto& parts = submission.requests; parts.size() > 1)
        for (std::size_t at = 0; at < parts.size(); ++at)
            submission.environment[fmt::format("SLURM_NTASKS_HET_GROUP_{}", at)] =
                std::to_string(parts[at].tasks);
    if (own.contains("SLURM_CONF"))
        submission.environment["SLURM_CONF"] = fs::absolute(own.at("SLURM_CONF"));
}

/// When the answer is lost the job may still have been taken, so it is sought and not sent again.
std::uint32_t find_submitted(const JobToSubmit& order, const pbs::NoAnswer& silence) {
    complain(fmt::format("{}; looking for the job", silence.what()));
    constexpr int most_tries = 3;
    for (int tries = 0; tries < most_tries; ++tries) {
        std::this_thread::sleep_for(1s);
        try {
            for (const pbs::Job& job : slurm::jobs_of_user(getuid(), slurm::Detail::brief))
                if (job.attributes().get(attribute::submission) ==
                    order.attributes.get(attribute::submission))
                    return job.id.number;
        } catch (const Failure&) {
            break;
        }
    }
    throw Error("the job may yet be queued: look with qstat before you submit it again");
}

std::uint32_t submit_once(const JobToSubmit& order, slurm::Submission& submission) {
    try {
        const slurm::Receipt receipt = slurm::submit(submission);
        for (const std::string_view line : split(receipt.remark, "\n"))
            complain(printable(line));
        return receipt.id;
    } catch (const pbs::NoAnswer& silence) {
        return find_submitted(order, silence);
    } catch (const Failure& failure) {
        if (failure.code() != Code::not_permitted || submission.settings.priority.value_or(0) <= 0)
            throw;
    }
    submission.settings.priority.reset();
    const std::uint32_t id = submit_once(order, submission);
    warn({"-p is taken as 0: only administrators may raise a priority"});
    return id;
}

/// For depend=before: the other job waits for this one, and is released when it awaits no more.
void link_follower(const pbs::Dependencies::Follower& follower, const pbs::JobId& id) {
    const pbs::Job job = slurm::records_of(follower.id, slurm::Detail::brief).front();
    const Attributes attributes = job.attributes();
    const std::uint64_t left =
        beyond(parse_count(attributes.get(attribute::awaited)).value_or(0), 1);
    slurm::update(
        follower.id.slurm_text(),
        {.dependency = fmt::format("{}{}{}:{}", job.dependency, job.dependency.empty() ? "" : ",",
                                   follower.type, id.slurm_text()),
         .comment = pbs::amend_comment(job.comment, {{attribute::awaited, std::to_string(left)}})});
    if (left == 0 && attributes.get(attribute::hold, "n") == "n")
        slurm::update(follower.id.slurm_text(), {.hold = pbs::Hold::none});
}

pbs::JobId submit(Context& context, JobToSubmit& order, const Environment& own) {
    Attributes& attributes = order.attributes;
    context.check_kill_delay("-K", attributes.get(attribute::kill_delay, "0"));
    context.await_server(attributes.get(attribute::retry, "0"));
    const Queue queue = context.queues_at(attributes.get(attribute::destination)).front();
    attributes[attribute::destination] = queue.name;
    const PbsSettings& site = context.site().pbs;
    context.select_for_ncpus(attributes, queue);
    pbs::Resources resources = pbs::read_resources(attributes, order.warnings);
    if (starts_here(resources, site))
        attributes.try_emplace(attribute::start_folder, current_folder());
    pbs::check_walltime(resources.walltime, queue);

    slurm::Submission submission{.settings = pbs::settings_of(attributes)};
    pbs::Settings& settings = submission.settings;
    settings.queue = queue.name;
    if (const std::string licenses = licenses_of(resources, site); !licenses.empty())
        settings.licenses = licenses;
    if (order.attributes.is_set(attribute::interactive))
        settings.rerunnable = false;
    add_image(context, own, order, resources, submission);
    submission.requests = context.requests_for(resources, queue);
    if (settings.array && submission.requests.size() > 1)
        throw Failure(Code::unsupported,
                      "an array's nodes must be alike: ask for one kind, without +");

    const pbs::Dependencies dependencies =
        pbs::read_dependencies(attributes.get(attribute::depend), context.server(), Context::find);
    if (!dependencies.after.empty())
        settings.dependency = dependencies.after;
    if (dependencies.awaited > 0) {
        attributes[attribute::awaited] = std::to_string(dependencies.awaited);
        settings.hold = pbs::Hold::user;
    }
    add_script(order, own, submission);
    warn(order.warnings);

    const pbs::JobId id{submit_once(order, submission), settings.array.has_value()};
    try {
        for (const auto& follower : dependencies.followers)
            link_follower(follower, id);
    } catch (const Failure&) {
        slurm::cancel(id.slurm_text());
        throw;
    }
    return id;
}

} // namespace

int qsub(const pbs::Arguments& arguments) {
    const Environment own = current_environment();
    Context context;
    JobToSubmit order = read_order(arguments, own, context.site().pbs.is_pro);
    check_order(order);
    anchor(order, own, context.server());
    const pbs::JobId id = submit(context, order, own);
    if (order.attributes.is_set(attribute::interactive))
        return interact(context, id);
    if (!order.attributes.is_set(attribute::quiet))
        fmt::print("{}\n", context.server().full_id(id));
    std::fflush(stdout);
    return order.attributes.is_set(attribute::block) ? await_end(id) : 0;
}

} // namespace mortise::pbs::commands
