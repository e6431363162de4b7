// Preloaded into AMD's real xrt-smi, it answers as the xocl driver does for the card in $CARD,
// whose sysfs is mock files. The rules are those of the driver's xocl_ioctl.c.
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

constexpr unsigned drm_type = 'd';
constexpr unsigned read_axlf = 0x40 + 20;
constexpr unsigned hot_reset = 0x40 + 21;

std::string file_of(const char* name) {
    const char* card = std::getenv("CARD");
    if (card == nullptr)
        std::abort();
    return std::string(card) + "/" + name;
}

std::string get(const char* name) {
    std::string word;
    std::ifstream(file_of(name)) >> word;
    return word;
}

void set(const char* name, const std::string& value) {
    std::ofstream(file_of(name)) << value << '\n';
}

int refuse(int cause) {
    errno = cause;
    return -1;
}

int download(const unsigned char* xclbin) {
    constexpr std::size_t uuid_offset = 416;
    std::string uuid;
    for (std::size_t at = 0; at < 16; ++at) {
        if (at == 4 || at == 6 || at == 8 || at == 10)
            uuid += '-';
        for (const unsigned shift : {4U, 0U})
            uuid += "0123456789abcdef"[(xclbin[uuid_offset + at] >> shift) & 15U];
    }
    if (get("bad_state") != "0")
        return refuse(EDEADLK);
    if (get("loaded_id") != uuid) {
        set("loaded_id", uuid);
        std::ofstream(file_of("downloads"), std::ios::app) << uuid << '\n';
    }
    return 0;
}

int reset() {
    if (get("fault") == "reset-refused")
        return refuse(EBUSY);
    set("bad_state", "0");
    set("loaded_id", "00000000-0000-0000-0000-000000000000");
    return 0;
}

} // namespace

extern "C" __attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    if (_IOC_TYPE(request) != drm_type)
        return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
    if (_IOC_NR(request) == read_axlf)
        return download(*static_cast<unsigned char**>(argument));
    return _IOC_NR(request) == hot_reset ? reset() : 0;
}
