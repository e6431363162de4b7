#include "slurmconf/slurm_devices.hpp"

#include "request/gres.hpp"
#include "site/devices.hpp"
#include "site/gpu_numbering.hpp"
#include "site/gpu_parts.hpp"
#include "site/limits.hpp"
#include "slurmconf/node_line.hpp"
#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <utility>

namespace mortise::slurmconf {
namespace {

struct Found {
    std::string type;
    std::vector<std::string> files;
    std::set<unsigned> sockets; ///< that it may be on
    std::string cores;          ///< if they are only some of one socket's
    std::string flags;
};

bool is_device(std::string_view name) {
    return find_device_kind(lower_case(name)) != nullptr;
}

Declared parse_declared(const Setting& gres, std::string_view entry, unsigned sockets) {
    const auto bracket = entry.find("(S:");
    auto fields = split(entry.substr(0, bracket), ":");
    std::erase(fields, "no_consume");
    Declared declared{.text = std::string(entry),
                      .name = fields.empty() ? "" : lower_case(fields.front())};
    if (const auto count = fields.size() > 1 ? parse_gres_count(fields.back()) : std::nullopt) {
        declared.count = std::min(*count, absurd_count);
        fields.pop_back();
    }
    declared.type = fields.size() > 1 ? fields[1] : "";
    if (bracket != std::string_view::npos)
        declared.sockets =
            numbers_in(gres, entry.substr(bracket + 3, entry.size() - bracket - 4), 1, sockets);
    return declared;
}

void add_found(std::vector<Found>& found, const ConfLine& line, const Hardware& hardware,
               ImportNotes& notes) {
    Found device;
    if (const Setting* type = find_setting(line, "type"))
        device.type = type->value;
    if (const Setting* flags = find_setting(line, "flags"))
        device.flags = lower_case(flags->value);
    if (const Setting* cores = find_either(line, "cpus", "cores")) {
        device.sockets = sockets_in(*cores, hardware);
        const auto numbers = numbers_in(*cores, cores->value, 1, hardware.all_cores());
        if (const std::string threads = thread_ids_in(*cores, hardware); !threads.empty())
            notes.warn(cores->place, fmt::format("{}: {}", threads, name_cores_instead));
        else if (device.sockets.size() == 1 && numbers.size() < hardware.cores_per_socket)
            device.cores = as_ranges(numbers);
    }
    if (const Setting* several = find_setting(line, "multiplefiles")) {
        device.files = files_in(*several);
        found.push_back(device);
    } else if (const Setting* each = find_setting(line, "file")) {
        for (const std::string& file : files_in(*each)) {
            device.files = {file};
            found.push_back(device);
        }
    } else {
        const Setting* count = find_setting(line, "count");
        found.insert(found.end(), count != nullptr ? count->count(limits::devices) : 1, device);
    }
}

Vendor vendor_of(const Found& device) {
    const auto says = [&](std::string_view flag) {
        return device.flags.find(flag) != std::string::npos;
    };
    const std::string type = lower_case(device.type);
    if (says("nvidia") ||
        (!device.files.empty() && device.files.front().starts_with("/dev/nvidia")))
        return Vendor::nvidia;
    if (says("intel"))
        return Vendor::intel;
    const bool is_instinct = type.starts_with("mi") && type.find_first_of("0123456789") == 2;
    return says("amd") || is_instinct ? Vendor::amd : Vendor::nvidia;
}

void add_device(Hardware& hardware, const std::string& name, const Found& device, unsigned socket) {
    const std::string type = device.type.empty() ? name : checked_word(device.type);
    if (name == "gpu")
        hardware.gpus.push_back({.type = type,
                                 .vendor = vendor_of(device),
                                 .socket = socket,
                                 .file = device.files.empty() ? "" : device.files.front(),
                                 .cores = device.cores});
    else
        hardware.fpgas.push_back({.type = type,
                                  .vendor = usual_card_vendor(type),
                                  .socket = socket,
                                  .files = device.files,
                                  .cores = device.cores});
}

/// Puts GPUs that are in Slurm's order into the likeliest order of the runtime. slurmd has gathered
/// the types, so only the files tell how those alternate. Within a type, gres.conf may know better.
/// True if it does differ from the files.
bool ungather(Hardware& hardware) {
    std::vector<Gpu> left = hardware.gpus;
    if (std::ranges::count(left, "", &Gpu::file) > 0)
        return false;
    std::ranges::sort(hardware.gpus, {},
                      [](const Gpu& gpu) { return std::pair(gpu.file.size(), gpu.file); });
    bool differs = false;
    std::vector<std::size_t> order(left.size());
    for (std::size_t position = 0; position < order.size(); ++position) {
        Gpu& gpu = hardware.gpus[position];
        const auto next = std::ranges::find(left, gpu.type, &Gpu::type);
        differs = differs || next->file != gpu.file;
        order[static_cast<std::size_t>(next - left.begin())] = position;
        gpu = std::exchange(*next, {});
    }
    set_slurm_gpu_order(hardware, order);
    return differs;
}

/// Slurm matches a declared type with any part of the name that a driver gives.
std::vector<Found>::iterator find_of_type(std::vector<Found>& found, const std::string& type) {
    const auto same = std::ranges::find_if(
        found, [&](const Found& device) { return lower_case(device.type) == lower_case(type); });
    return same != found.end() ? same : std::ranges::find_if(found, [&](const Found& device) {
        return lower_case(device.type).find(lower_case(type)) != std::string::npos;
    });
}

/// Takes the devices that `declared` stands for out of `found`. True if it had to guess a socket.
bool add_declared(Hardware& hardware, const Declared& declared, std::vector<Found>& found) {
    bool guessed = false;
    const auto card_of = [&](std::uint64_t position) { // the slices of one are on one socket
        return position / static_cast<std::uint64_t>(1.01 / part_of_card(declared.type));
    };
    for (std::uint64_t position = 0; position < declared.count; ++position) {
        Found device{.sockets = declared.sockets};
        if (const auto match = find_of_type(found, declared.type); match != found.end()) {
            device = *match;
            found.erase(match);
        }
        if (!declared.type.empty())
            device.type = declared.type;
        std::vector<unsigned> sockets(device.sockets.begin(), device.sockets.end());
        for (unsigned socket = 0; device.sockets.empty() && socket < hardware.sockets; ++socket)
            sockets.push_back(socket);
        guessed = guessed || sockets.size() > 1;
        add_device(hardware, declared.name, device,
                   sockets[card_of(position) * sockets.size() / (card_of(declared.count - 1) + 1)]);
    }
    return guessed;
}

/// The most that any GPU has. Slurm spreads them evenly, unless gres.conf counts them by file.
unsigned shards_of_each(const Hardware& hardware, const Setting& gres,
                        const std::vector<const ConfLine*>& lines) {
    std::uint64_t total = 0;
    for (const Declared& declared : declared_in({gres}, hardware.sockets))
        total += declared.name == shard_gres ? declared.count : 0;
    if (total == 0 || hardware.gpus.empty())
        return 0;
    std::uint64_t most = divide_up(total, hardware.gpus.size());
    for (const ConfLine* line : lines)
        if (const Setting* files = find_setting(*line, "file");
            files != nullptr && lower_case(value_in(*line, "name")) == shard_gres)
            most = std::max(most, divide_up(parse_count(value_in(*line, "count")).value_or(0),
                                            or_one(files_in(*files).size())));
    if (most > limits::shards)
        gres.fail(fmt::format("more than the limit of {} shards of a GPU", limits::shards));
    return static_cast<unsigned>(most);
}

} // namespace

std::vector<std::string> files_in(const Setting& setting) {
    std::vector<std::string> files;
    for (const std::string_view entry : split_outside_brackets(setting.value, ",")) {
        const auto bracket = entry.find('[');
        if (bracket == std::string_view::npos)
            files.emplace_back(entry);
        else
            for (const std::string& ending : hosts_in(setting, entry.substr(bracket)))
                files.push_back(std::string(entry.substr(0, bracket)) + ending);
        if (files.size() > limits::devices)
            setting.fail(fmt::format("names more files than the limit of {}", limits::devices));
    }
    for (const std::string& file : files)
        try {
            plain_path(file);
        } catch (const Error& error) {
            setting.fail(error.what());
        }
    return files;
}

std::set<unsigned> sockets_in(const Setting& cores, const Hardware& hardware) {
    return numbers_in(cores, cores.value, hardware.cores_per_socket, hardware.sockets);
}

std::string thread_ids_in(const Setting& cores, const Hardware& hardware) {
    for (const std::string_view number : split(cores.value, ",[]-"))
        if (parse_count(number) >= hardware.all_cores())
            return fmt::format("{}={} counts threads, as the last core is {}", cores.spelling,
                               printable(cores.value), hardware.all_cores() - 1);
    return "";
}

std::vector<Declared> declared_in(const ConfLine& node, unsigned sockets) {
    std::vector<Declared> all;
    if (const Setting* gres = find_setting(node, "gres"))
        for (const std::string_view entry : split_outside_brackets(gres->value, ","))
            all.push_back(parse_declared(*gres, entry, sockets));
    return all;
}

SlurmDevices::SlurmDevices(const std::vector<ConfLine>& gres_conf, ImportNotes& notes)
    : notes_(&notes) {
    for (const ConfLine& line : gres_conf) {
        const Setting* name = find_setting(line, "name");
        if (name == nullptr || (!is_device(name->value) && lower_case(name->value) != shard_gres)) {
            notes.leave_out(line.front().place, name == nullptr ? line.back().spelling
                                                                : "the GRES " + quote(name->value));
            continue;
        }
        notes.leave_out_others(line, "nodename name type file multiplefiles count cores cpus");
        if (const Setting* nodes = find_setting(line, "nodename"))
            for (const std::string& node : hosts_in(*nodes, nodes->value))
                by_node_[node].push_back(&line);
        else
            for_all_.push_back(&line);
    }
}

void SlurmDevices::add_to(Hardware& hardware, const std::string& node, const Setting& gres) const {
    std::vector<const ConfLine*> lines = for_all_;
    if (const auto own = by_node_.find(node); own != by_node_.end())
        lines.insert(lines.end(), own->second.begin(), own->second.end());
    std::map<std::string, std::vector<Found>> found;
    for (const ConfLine* line : lines)
        if (const std::string name = lower_case(value_in(*line, "name")); is_device(name))
            add_found(found[name], *line, hardware, *notes_);

    for (const Declared& declared : declared_in({gres}, hardware.sockets)) {
        if (!is_device(declared.name)) {
            if (declared.name != shard_gres)
                notes_->leave_out(gres.place, "the GRES " + quote(declared.name));
            continue;
        }
        if (declared.count > limits::devices || hardware.devices() > 2 * limits::devices)
            gres.fail(fmt::format("more than the limit of {} devices of a kind in a node",
                                  limits::devices));
        try {
            if (add_declared(hardware, declared, found[declared.name]))
                notes_->warn(
                    gres.place,
                    fmt::format("the sockets of {} are a guess, spread evenly: compare them "
                                "with `mortise discover` on such a node",
                                declared.text));
        } catch (const Error& error) {
            gres.fail(error.what());
        }
    }
    hardware.shards = shards_of_each(hardware, gres, lines);
    sort_as_slurm_does(hardware.gpus);
    if (ungather(hardware))
        notes_->warn(
            gres.place,
            "gres.conf does not list the GPUs in the order of their files, so its order is "
            "taken for that of their PCI addresses: compare it with `mortise discover` on "
            "such a node");
    sort_as_slurm_does(hardware.fpgas);
}

} // namespace mortise::slurmconf
