// spank/loopback, for the private cluster only: srun and salloc listen too, so they start over
// with the library that keeps the daemons on loopback. Its path is the one argument.
#include "plugins/plugin.hpp"
#include "slurm/spank.hpp"

#include <unistd.h>

#include <cerrno>

using namespace mortise;

namespace {

char** program_arguments = nullptr;

/// glibc passes main's arguments to constructors.
__attribute__((constructor)) void remember_arguments(int /*count*/, char** arguments) {
    program_arguments = arguments;
}

void preload(const std::string& library) {
    const std::string preloaded = slurm::text_of(std::getenv("LD_PRELOAD"));
    const std::string entry = library + ":";
    if (!preloaded.starts_with(entry)) {
        setenv("LD_PRELOAD", (entry + preloaded).c_str(), 1);
        execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), program_arguments);
        throw Error("cannot start over: {}", std::generic_category().message(errno));
    }
    // The job's programs must bind where they please.
    if (preloaded == entry)
        unsetenv("LD_PRELOAD");
    else
        setenv("LD_PRELOAD", preloaded.substr(entry.size()).c_str(), 1);
}

} // namespace

extern "C" {

extern const char plugin_name[] = "loopback";
extern const char plugin_type[] = "spank";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;
extern const std::uint32_t spank_plugin_version = 1;

int slurm_spank_init(spank_t /*spank*/, int count, char** arguments) {
    const std::string_view program = program_invocation_short_name;
    if (count != 1 || (program != "srun" && program != "salloc"))
        return SLURM_SUCCESS;
    return plugin::guarded([&] { preload(arguments[0]); });
}
}
