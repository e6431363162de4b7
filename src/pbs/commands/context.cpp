#include "pbs/commands/context.hpp"

#include "os/process.hpp"
#include "pbs/core/output.hpp"
#include "pbs/core/site_resources.hpp"
#include "pbs/core/values.hpp"
#include "pbs/slurm/jobs.hpp"
#include "pbs/slurm/nodes.hpp"
#include "site/site_file.hpp"
#include "slurm/common/site_search.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

namespace mortise::pbs::commands {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using pbs::Code;
using pbs::Failure;

fs::path conf_from_environment() {
    const char* file = std::getenv("SLURM_CONF");
    return file != nullptr && *file != '\0' ? fs::absolute(file) : "";
}

Site site_if_any() {
    const fs::path file = slurm::find_site();
    return fs::exists(file) ? in_force(load_site(file)) : Site{};
}

Site site_of_slurms_nodes() {
    Site site;
    for (const pbs::Node& node : slurm::all_nodes()) {
        if (site.groups.empty() || site.groups.back().properties != node.properties ||
            site.groups.back().hardware.cpus() != node.cpus)
            site.groups.push_back({{}, {.cores_per_socket = node.cpus}, node.properties});
        site.groups.back().names.push_back(node.name);
    }
    return site;
}

} // namespace

Context::Context()
    : controller_(conf_from_environment()), site_(site_if_any()), queues_(site_.queues),
      server_(controller_.configuration().cluster_name, queues_) {
    speaks_pro() = site_.pbs.is_pro;
}

std::vector<Queue> Context::queues_at(std::string_view destination) {
    std::vector<const Queue*> found;
    try {
        found = server_.queues_at(destination);
    } catch (const Failure&) {
        queues_ = site_.queues;
        for (const pbs::QueueStatus& status : slurm::all_queues())
            if (site_.find_queue(status.queue.name) == nullptr)
                queues_.push_back(status.queue);
        found = server_.queues_at(destination);
    }
    std::vector<Queue> queues(found.size());
    std::ranges::transform(found, queues.begin(), [](const Queue* queue) { return *queue; });
    return queues;
}

std::vector<Request> Context::requests_for(const pbs::Resources& as_written,
                                           const Queue& queue) const {
    const pbs::Resources resources = with_declarations(as_written, site_.pbs);
    if (site_.find_queue(queue.name) != nullptr)
        return pbs::requests_for(resources, site_, queue);
    if (resources.blocks > 0)
        throw Failure(Code::unknown_resource, "queue {} has no blocks: ask with -l nodes",
                      queue.name);
    return pbs::requests_for(resources,
                             pbs::needs_nodes(resources) ? site_of_slurms_nodes() : Site{}, queue);
}

void Context::select_for_ncpus(pbs::Attributes& attributes, const Queue& queue) const {
    std::uint64_t most = 0;
    if (site_.pbs.spread_ncpus)
        for (const NodeGroup* group : site_.groups_of(queue))
            most = std::max<std::uint64_t>(most, group->hardware.cpus());
    pbs::select_for_ncpus(attributes, site_.pbs, most);
}

std::vector<pbs::Job> Context::find(const pbs::JobId& id) {
    try {
        return slurm::records_of(id, slurm::Detail::brief);
    } catch (const Failure& failure) {
        if (failure.code() != Code::unknown_job)
            throw;
        return {};
    }
}

std::chrono::seconds Context::longest_kill_delay() const {
    return std::max(0s, controller_.configuration().kill_wait - 2s);
}

void Context::check_kill_delay(std::string_view option, std::string_view seconds) const {
    pbs::parse_number(option, seconds, 0, longest_kill_delay().count());
}

void Context::await_server(std::string_view seconds) const {
    const auto deadline =
        std::chrono::steady_clock::now() +
        std::chrono::seconds(pbs::parse_number("-b", seconds, 0, pbs::longest_wait));
    while (std::chrono::steady_clock::now() < deadline && !controller_.answers())
        std::this_thread::sleep_for(1s);
}

bool& speaks_pro() {
    static bool is_pro = false;
    return is_pro;
}

void complain(std::string_view text) {
    std::fflush(stdout);
    fmt::print(stderr, "{}: {}\n", program_invocation_short_name, text);
}

void warn(const pbs::Warnings& warnings) {
    for (const std::string& warning : warnings)
        complain("warning: " + warning);
}

int for_each_operand(const pbs::Words& operands,
                     const std::function<void(const std::string&)>& action) {
    if (operands.empty())
        throw Failure(Code::usage, "name a job");
    int first_code = 0;
    const auto tell = [&](const pbs::Failure& failure, std::string_view text) {
        complain(text);
        first_code = first_code != 0 ? first_code : failure.exit_code(speaks_pro());
    };
    const bool is_qdel = std::string_view(program_invocation_short_name) == "qdel";
    for (const std::string& operand : operands) {
        try {
            action(operand);
        } catch (const pbs::MalformedId& failure) {
            tell(failure, failure.message());
        } catch (const Failure& failure) {
            if (!failure.is_the_servers())
                throw; // the next would fare no better
            std::string text = is_qdel && !speaks_pro() && failure.code() == Code::unknown_job
                                   ? "nonexistent job id:"
                                   : failure.message(speaks_pro());
            if (failure.code() == Code::finished)
                text.insert(0, printable(operand) + " ");
            else if (text.find(quote(operand)) == std::string::npos)
                text += " " + printable(operand);
            tell(failure, text);
        }
    }
    return first_code;
}

void refuse_options(const pbs::Arguments& arguments, std::string_view letters,
                    std::string_view reason) {
    for (const char letter : letters)
        if (arguments.has(letter))
            throw Failure(Code::usage, "-{} is not supported: {}", letter, reason);
}

bool wants_json(const pbs::Arguments& arguments) {
    const auto format = arguments.last('F');
    if (format && lower_case(*format) != "json")
        throw Failure(Code::usage, "-F {} is not supported: there is only json", quote(*format));
    return format.has_value();
}

fs::path current_folder() {
    const char* spelled = std::getenv("PWD");
    std::error_code gone;
    return spelled != nullptr && *spelled == '/' && fs::equivalent(spelled, ".", gone)
               ? spelled
               : fs::current_path();
}

void localize_output(pbs::Attributes& attributes, const pbs::Server& server,
                     pbs::Warnings& warnings) {
    const std::string host = host_name();
    for (const char* path : {pbs::attribute::output_path, pbs::attribute::error_path})
        if (attributes.contains(path))
            attributes[path] = pbs::without_host(
                attributes[path], {"localhost", short_host(host), server.name()}, warnings);
}

} // namespace mortise::pbs::commands
