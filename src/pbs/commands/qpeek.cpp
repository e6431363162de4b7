#include "os/posix.hpp"
#include "pbs/commands/commands.hpp"
#include "pbs/commands/context.hpp"
#include "pbs/core/output.hpp"
#include "pbs/slurm/jobs.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <thread>

namespace mortise::pbs::commands {
namespace {

using pbs::Code;
using pbs::Failure;

std::vector<std::filesystem::path> places_of(const pbs::Job& job, pbs::Stream wanted,
                                             const pbs::Server& server) {
    if (!pbs::is_from_qsub(job.command))
        return {wanted == pbs::Stream::output ? job.slurm_output : job.slurm_error};
    const pbs::Attributes attributes = job.attributes();
    const pbs::Stream stream = pbs::after_join(wanted, attributes);
    auto places = pbs::spool_files(job, attributes, stream, server);
    if (job.state == 'C' || job.state == 'E' || pbs::is_kept(stream, attributes))
        places.push_back(pbs::output_file(job, attributes, stream, server));
    return places;
}

/// The job chose the paths, and root may be reading, so only a file of the job's user will do.
Descriptor open_output(const pbs::Job& job, pbs::Stream stream, const pbs::Server& server) {
    for (const std::filesystem::path& path : places_of(job, stream, server)) {
        struct stat status {};
        const Descriptor place(open(path.c_str(), O_PATH));
        if (!place || fstat(place.number(), &status) != 0 || !S_ISREG(status.st_mode) ||
            status.st_uid != job.uid)
            continue;
        Descriptor file(open(place.path().c_str(), O_RDONLY));
        if (!file)
            throw Failure(Code::not_permitted);
        return file;
    }
    return Descriptor();
}

void copy_rest(const Descriptor& file) {
    std::array<char, 65536> buffer{};
    while (const int count =
               checked(static_cast<int>(read(file.number(), buffer.data(), buffer.size())),
                       "read the output"))
        write_all(STDOUT_FILENO, {buffer.data(), static_cast<std::size_t>(count)});
}

void peek(const pbs::Server& server, const pbs::JobId& id, const pbs::Arguments& arguments) {
    const pbs::Stream stream = arguments.has('e') ? pbs::Stream::error : pbs::Stream::output;
    Descriptor file;
    while (true) {
        const pbs::Job job = slurm::records_of(id, slurm::Detail::full).front();
        if (job.id.is_array && !id.index)
            throw Failure(Code::bad_value, "name one member, as in {}[1]", id.number);
        if (!file)
            file = open_output(job, stream, server);
        if (file)
            copy_rest(file);
        if (arguments.has('f') && job.state != 'C') {
            std::this_thread::sleep_for(std::chrono::seconds(1));
            continue;
        }
        if (!file && job.state != 'R')
            throw Failure(Code::wrong_state, "the job has no output{}",
                          job.state == 'C' ? "" : " yet");
        return;
    }
}

} // namespace

int qpeek(const pbs::Arguments& arguments) {
    const Context context;
    return for_each_operand(arguments.all_operands(), [&](const std::string& operand) {
        peek(context.server(), context.server().parse_id(operand), arguments);
    });
}

} // namespace mortise::pbs::commands
