// spank/loopback, for the private cluster only: srun and salloc listen too, so they start over
// with the library that keeps the daemons on loopback. Its path is the one argument.
#include "plugins/front.hpp"

#include <unistd.h>

#include <cerrno>

namespace {

char** program_arguments = nullptr;

/// glibc passes main's arguments to constructors.
__attribute__((constructor)) void remember_arguments(int /*count*/, char** arguments) {
    program_arguments = arguments;
}

int start_over(const char* library, const char* preloaded) {
    char* both = nullptr;
    std::array<char, PATH_MAX> program{};
    if (asprintf(&both, "%s:%s", library, preloaded) >= 0 && setenv("LD_PRELOAD", both, 1) == 0 &&
        readlink("/proc/self/exe", program.data(), program.size() - 1) >= 0)
        execv(program.data(), program_arguments);
    slurm_error("mortise: cannot start over: %s", std::strerror(errno));
    return SLURM_ERROR;
}

int preload(const char* library) {
    const char* preloaded = std::getenv("LD_PRELOAD");
    const std::size_t length = std::strlen(library);
    if (preloaded == nullptr || std::strncmp(preloaded, library, length) != 0 ||
        preloaded[length] != ':')
        return start_over(library, preloaded != nullptr ? preloaded : "");
    // The job's programs must bind where they please.
    const char* others = preloaded + length + 1;
    return *others == '\0' ? unsetenv("LD_PRELOAD") : setenv("LD_PRELOAD", others, 1);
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
    return preload(arguments[0]);
}
}
