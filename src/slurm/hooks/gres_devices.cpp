#include "slurm/hooks/gres_devices.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

extern "C" {
void slurm_packmem(void* bytes, std::uint32_t size, void* buffer);
int slurm_unpackmem_ptr(char** bytes, std::uint32_t* size, void* buffer);
int slurm_env_array_overwrite(char*** environment, const char* name, const char* value);
void slurm_unsetenvp(char** environment, const char* name);

// From 23.02, these build and carry the list, whose records can then stay opaque.
int gres_node_config_load(void* conf_list, void* load_record, void** devices) __attribute__((weak));
void gres_send_stepd(void* buffer, void* devices) __attribute__((weak));
void gres_recv_stepd(void* buffer, void** devices) __attribute__((weak));
}

namespace mortise::slurm {
namespace {

using List = decltype(slurm_list_create(nullptr));

struct ConfRecord {
    std::uint32_t flags;
    std::uint64_t count;
    std::uint32_t cpu_count;
    char* cpus;
    bitstr_t* cpu_bitmap;
    char* file;
    char* links;
    char* name;
};

/// As in 22.05.
struct DeviceRecord {
    int index;
    int allocated;
    std::uint32_t major;
    std::uint32_t minor;
    int type;
    int number;
    char* path;
    char* unique_id;
};
constexpr int character_device = 2;

struct PrepRecord {
    std::uint32_t plugin_id;
    std::uint32_t node_count;
    char* node_list;
    bitstr_t** devices_by_node;
};

void free_device(void* memory) {
    free_text(static_cast<DeviceRecord*>(memory)->path);
    slurm_xfree(&memory);
}

std::vector<std::vector<std::string>> parse_files(std::string_view lines) {
    std::vector<std::vector<std::string>> devices;
    for (const std::string_view line : split(lines, "\n")) {
        const auto files = split(line, ",");
        devices.emplace_back(files.begin(), files.end());
    }
    return devices;
}

void pack_text(std::string text, void* buffer) {
    slurm_packmem(text.data(), static_cast<std::uint32_t>(text.size()), buffer);
}

std::string unpack_text(void* buffer) {
    char* bytes = nullptr;
    std::uint32_t size = 0;
    if (slurm_unpackmem_ptr(&bytes, &size, buffer) != SLURM_SUCCESS)
        throw Error("slurmd's list of devices is cut short");
    return size > 0 ? std::string(bytes, size) : "";
}

} // namespace

void GresDevices::build_list() {
    if (list_ != nullptr)
        slurm_list_destroy(static_cast<List>(list_));
    list_ = slurm_list_create(free_device);
    int index = 0;
    for (const std::vector<std::string>& files : parse_files(files_)) {
        for (const std::string& file : files) {
            struct stat status {};
            if (stat(file.c_str(), &status) != 0)
                continue; // a card that is gone has nothing to fence
            void* memory = nullptr;
            slurm_xrecalloc(&memory, 1, sizeof(DeviceRecord), true, false, "mortise", __LINE__,
                            "build_list");
            *static_cast<DeviceRecord*>(memory) = {index,
                                                   0,
                                                   major(status.st_rdev),
                                                   minor(status.st_rdev),
                                                   character_device,
                                                   index,
                                                   slurm_xstrdup(file.c_str()),
                                                   nullptr};
            slurm_list_append(static_cast<List>(list_), memory);
        }
        ++index;
    }
}

std::vector<std::vector<std::string>> GresDevices::configure(void* conf_list, void* load_record,
                                                             std::string_view name) {
    files_.clear();
    auto* iterator = slurm_list_iterator_create(static_cast<List>(conf_list));
    while (const auto* record = static_cast<const ConfRecord*>(slurm_list_next(iterator)))
        if (record->file != nullptr && text_of(record->name) == name)
            files_ += std::string(record->file) + "\n";
    slurm_list_iterator_destroy(iterator);
    if constexpr (!builds_device_list)
        build_list();
    else if (list_ == nullptr &&
             gres_node_config_load(conf_list, load_record, &list_) != SLURM_SUCCESS)
        throw Error("gres.conf has a bad line for {}", name);
    return parse_files(files_);
}

void GresDevices::send(void* buffer, std::string note) const {
    pack_text(std::move(note), buffer);
    if constexpr (builds_device_list)
        gres_send_stepd(buffer, list_);
    else
        pack_text(files_, buffer);
}

std::string GresDevices::receive(void* buffer) {
    std::string note = unpack_text(buffer);
    if constexpr (builds_device_list) {
        gres_recv_stepd(buffer, &list_);
    } else {
        files_ = unpack_text(buffer);
        build_list();
    }
    return note;
}

void* build_prep_record(void* job_gres) {
    // The stock function only copies the job's bitmaps, whatever their GRES.
    static void* const function = [] {
        const std::string folders = text_of(slurm_conf.plugindir);
        for (const std::string_view folder : split(folders, ":"))
            if (void* stock = dlopen(fmt::format("{}/gres_gpu.so", folder).c_str(), RTLD_LAZY))
                return dlsym(stock, prep_builder_name);
        return static_cast<void*>(nullptr);
    }();
    if (function == nullptr)
        throw Error(
            "PluginDir has no gres_gpu.so, so prologs and epilogs cannot learn a job's cards");
    return reinterpret_cast<void* (*)(void*)>(function)(job_gres);
}

bitstr_t* devices_in_prep_record(const void* record, int node_index) {
    const auto* prep = static_cast<const PrepRecord*>(record);
    if (prep == nullptr || prep->devices_by_node == nullptr || node_index < 0 ||
        static_cast<std::uint32_t>(node_index) >= prep->node_count)
        return nullptr;
    return prep->devices_by_node[node_index];
}

std::string get_variable(char** environment, std::string_view name) {
    for (char** entry = environment; entry != nullptr && *entry != nullptr; ++entry)
        if (const std::string_view variable = *entry;
            variable.starts_with(name) && variable.substr(name.size()).starts_with('='))
            return std::string(variable.substr(name.size() + 1));
    return "";
}

void set_variable(char*** environment, const char* name, const std::string& value) {
    if (value.empty())
        slurm_unsetenvp(*environment, name);
    else
        slurm_env_array_overwrite(environment, name, value.c_str());
}

} // namespace mortise::slurm
