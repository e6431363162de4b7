// mortise-pbs: TORQUE's commands in one program, which goes by the name that it is called by.
#include "pbs/commands/commands.hpp"
#include "pbs/commands/context.hpp"
#include "pbs/core/options.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

using namespace mortise;
using pbs::Code;

namespace {

struct Program {
    std::string_view name;
    int (*run)(const pbs::Arguments&);
    std::string_view letters;
    std::string_view usage;
};

constexpr auto programs = std::to_array<Program>({
    {"pbs_tmrsh", pbs::commands::pbs_tmrsh, "+l:nx", "HOST [-l USER] [-n] COMMAND..."},
    {"pbsdsh", pbs::commands::pbsdsh, "+c:Eh:n:osuv",
     "[-c COPIES|-n SLOT|-h HOST|-u] [-s] [-v] [-o] [--] PROGRAM [ARGUMENT...]"},
    {"pbsnodes", pbs::commands::pbsnodes, "acdlm:opqrs:xN:A:nC:F:jLSv",
     "[-a] [-x|-F json] [-S [-j] [-L]] [-l [STATE]] [-n] [-o|-c|-r] [-N NOTE|-A NOTE]\n"
     "\t[-s SERVER] [NODE|:PROPERTY...]"},
    {"qalter", pbs::commands::qalter, "a:A:c:e:h:j:k:l:L:m:M:n:N:o:p:P:qr:R:S:t:u:v:W:x:",
     "[-a TIME] [-A ACCOUNT] [-e PATH] [-h u|s|n] [-j oe|eo|n] [-k o|e|oe|n] [-l RESOURCES]\n"
     "\t[-m MAIL] [-M ADDRESSES] [-N NAME] [-o PATH] [-p PRIORITY] [-r y|n] [-S SHELL]\n"
     "\t[-t RANGE|%LIMIT] [-W ATTRIBUTES] ID..."},
    {"qdel", pbs::commands::qdel, "ab:cm:pW:t:x",
     "[-a] [-b SECONDS] [-p] [-t RANGE] [-W DELAY|force] [-x] ID...|all"},
    {"qhold", pbs::commands::qhold, "h:t:", "[-h u|o|s] [-t RANGE] ID..."},
    {"qmove", pbs::commands::qmove, "", "QUEUE ID..."},
    {"qpeek", pbs::commands::qpeek, "cefo", "[-e|-o] [-f] ID"},
    {"qrerun", pbs::commands::qrerun, "fm:", "ID..."},
    {"qrls", pbs::commands::qrls, "h:t:", "[-h u|o|s] [-t RANGE] ID..."},
    {"qselect", pbs::commands::qselect, "a:A:ec:h:HJl:N:p:P:q:r:s:Tu:x",
     "[-a [.OP.]TIME] [-A ACCOUNT] [-h HOLDS] [-l NAME.OP.VALUE] [-N NAME] [-p [.OP.]PRIORITY]\n"
     "\t[-q QUEUE] [-r y|n] [-s STATES] [-u USERS] [-P PROJECT] [-x|-H] [-J] [-T]"},
    {"qsig", pbs::commands::qsig, "as:", "[-s SIGNAL|suspend|resume] ID..."},
    {"qstat", pbs::commands::qstat, "acCeE:filn1pqrstu:xGMQRBW:F:HJTw",
     "[-a|-i|-r] [-u USERS] [-n] [-s] [-f] [-1] [-x] [-c] [-t]\n"
     "\t[-F json] [-H] [-J] [-T] [-w] [ID|QUEUE...]\n"
     "       qstat -Q [-f] [QUEUE...] | -q [QUEUE...] | -B [-f]"},
    {"qsub", pbs::commands::qsub, pbs::qsub_letters,
     "[-a TIME] [-A ACCOUNT] [-b SECONDS] [-C PREFIX] [-d FOLDER] [-e PATH] [-f]\n"
     "\t[-F ARGUMENTS] [-h] [-I [-x]] [-j oe|eo|n] [-k o|e|oe|n] [-K DELAY] [-l RESOURCES]\n"
     "\t[-m MAIL] [-M ADDRESSES] [-n] [-N NAME] [-o PATH] [-p PRIORITY] [-P PROJECT]\n"
     "\t[-q QUEUE] [-r y|n] [-R o|e|oe] [-J RANGE]\n"
     "\t[-S SHELL] [-t RANGE] [-v VARIABLES] [-V] [-w FOLDER] [-W ATTRIBUTES] [-z] [SCRIPT]"},
    {"tracejob", pbs::commands::tracejob, "alms:n:qvw:z", "[-n DAYS] ID..."},
});

int run(const Program& program, const pbs::Words& words) {
    const std::string usage = fmt::format("usage: {} {}\n", program.name, program.usage);
    if (words == pbs::Words{"--help"} || words == pbs::Words{"--version"}) {
        fmt::print("{}",
                   words[0] == "--help" ? usage : "Version: 6.1 (Mortise " MORTISE_VERSION ")\n");
        return 0;
    }
    try {
        return program.run(pbs::Arguments(words, program.letters));
    } catch (const pbs::Failure& failure) {
        const bool is_pro = pbs::commands::speaks_pro();
        pbs::commands::complain(program.name == "qsub" && failure.is_the_servers() && !is_pro
                                    ? "submit error (" + failure.message() + ")"
                                    : failure.message(is_pro));
        if (failure.code() == Code::usage)
            fmt::print(stderr, "{}", usage);
        return program.name == "pbsnodes" && !failure.is_the_servers() ? 1
                                                                       : failure.exit_code(is_pro);
    }
}

} // namespace

int main(int count, char** arguments) try {
    const pbs::Words words(arguments + std::min(count, 1), arguments + count);
    const auto* program =
        std::ranges::find(programs, program_invocation_short_name, &Program::name);
    if (program != programs.end()) {
        const int code = run(*program, words);
        if (std::fflush(stdout) != 0)
            throw Error("cannot write the output: {}", std::generic_category().message(errno));
        return code;
    }
    if (words.size() == 2 && words[0] == pbs::commands::shepherd_option)
        return pbs::commands::shepherd(words[1]);
    if (words.size() == 1 && words[0] == pbs::commands::attach_option)
        return pbs::commands::attach();
    if (!words.empty() && words[0] == pbs::commands::task_option)
        pbs::commands::become_task({words.begin() + 1, words.end()});
    throw Error("call this program through one of its links, such as qsub or qstat");
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, failure.what());
    return 1;
}
