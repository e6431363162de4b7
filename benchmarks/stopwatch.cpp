// job_submit/stopwatch: calls the job_submit/mortise that lies beside it, and logs the time.
#include <dlfcn.h>
#include <slurm/slurm_version.h>

#include <chrono>
#include <cstdint>
#include <filesystem>

extern "C" {

void slurm_info(const char* format, ...);

extern const char plugin_name[] = "Stopwatch job submit plugin";
extern const char plugin_type[] = "job_submit/stopwatch";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

int job_submit(void* job, std::uint32_t user, char** message) {
    static const auto timed = [] {
        Dl_info own{};
        dladdr(plugin_name, &own);
        const auto file =
            std::filesystem::path(own.dli_fname).replace_filename("job_submit_mortise.so");
        return reinterpret_cast<int (*)(void*, std::uint32_t, char**)>(
            dlsym(dlopen(file.c_str(), RTLD_LAZY), "job_submit"));
    }();
    const auto start = std::chrono::steady_clock::now();
    const int status = timed(job, user, message);
    slurm_info("stopwatch: %f",
               std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return status;
}

int job_modify() {
    return 0;
}
}
