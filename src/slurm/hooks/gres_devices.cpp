#include "slurm/hooks/gres_devices.hpp"

#include "slurm/compat/gres.h"
#include "slurm/compat/private_api.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {

std::vector<std::vector<std::string>> GresDevices::configure(void* conf_list, void* load_record,
                                                             const char* name) {
    files_ = take_text(compat_gres_files(conf_list, load_record, name));
    if (!compat_gres_load_devices(conf_list, load_record, files_.c_str(), &list_))
        throw Error("gres.conf has a bad line for {}", name);
    std::vector<std::vector<std::string>> devices;
    for (const std::string_view line : split(files_, "\n")) {
        const auto files = split(line, ",");
        devices.emplace_back(files.begin(), files.end());
    }
    return devices;
}

void GresDevices::send(void* buffer, const std::string& note) const {
    compat_pack_text(buffer, note.c_str());
    compat_gres_pack_devices(buffer, list_, files_.c_str());
}

std::string GresDevices::receive(void* buffer) {
    char* packed = compat_unpack_text(buffer);
    const bool has_note = packed != nullptr;
    std::string note = take_text(packed);
    if (!has_note || !compat_gres_unpack_devices(buffer, &list_))
        throw Error("slurmd's list of devices is cut short");
    return note;
}

std::string get_variable(char** environment, std::string_view name) {
    for (char** entry = environment; entry != nullptr && *entry != nullptr; ++entry)
        if (const std::string_view variable = *entry;
            variable.starts_with(name) && variable.substr(name.size()).starts_with('='))
            return std::string(variable.substr(name.size() + 1));
    return "";
}

void set_variable(char*** environment, const char* name, const std::string& value) {
    compat_set_variable(environment, name, value.empty() ? nullptr : value.c_str());
}

} // namespace mortise::slurm
