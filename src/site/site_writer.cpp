// The reader lets no control character in, and quotes and backslashes only where `as_toml` is used.
#include "site/device_blocks.hpp"
#include "site/limits.hpp"
#include "site/site_file.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace mortise {
namespace {

/// Names with a domain form no ranges, and many of them have too many dots for one line.
std::string format_hosts(const std::vector<std::string>& hosts) {
    const std::string ranges = compress_hosts(hosts);
    if (std::ranges::count(ranges, '.') <= limits::dots_in_line)
        return fmt::format("\"{}\"", ranges);
    return fmt::format("[\n  \"{}\",\n]", fmt::join(hosts, "\",\n  \""));
}

template <typename Device>
std::string format_place(const Device& device) {
    return fmt::format(R"(type = "{}", vendor = "{}", socket = {}{}{})", device.type,
                       name_of(device.vendor), device.socket,
                       device.cores.empty() ? "" : fmt::format(R"(, cores = "{}")", device.cores),
                       device.pci.empty() ? "" : fmt::format(R"(, pci = "{}")", device.pci));
}

std::string format_gpu(const Gpu& gpu) {
    std::string text = format_place(gpu);
    if (!gpu.file.empty())
        text += fmt::format(R"(, file = "{}")", gpu.file);
    if (gpu.index)
        text += fmt::format(", index = {}", *gpu.index);
    return text;
}

std::string format_fpga(const Fpga& card) {
    std::string text = format_place(card);
    if (!card.shell.interface_id.empty())
        text += fmt::format(R"(, interface_id = "{}")", card.shell.interface_id);
    if (!card.shell.platform.empty())
        text += fmt::format(R"(, platform = "{}")", card.shell.platform);
    if (!card.files.empty())
        text += fmt::format(R"(, files = ["{}"])", fmt::join(card.files, R"(", ")"));
    return text;
}

template <typename Device>
std::string format_list(std::string_view key, const std::vector<Device>& devices,
                        std::string (*format_one)(const Device&)) {
    std::string lines;
    for (const Device& device : devices)
        lines += fmt::format("  {{ {} }},\n", format_one(device));
    return lines.empty() ? "" : fmt::format("{} = [\n{}]\n", key, lines);
}

std::string as_toml(const std::string& text) {
    std::ostringstream stream;
    stream << std::quoted(text);
    return stream.str();
}

/// Nothing for an empty value.
std::string format_setting(std::string_view key, const std::string& value) {
    return value.empty() ? "" : fmt::format("{} = {}\n", key, as_toml(value));
}

std::string format_setting(std::string_view key, std::vector<std::string> list) {
    std::ranges::transform(list, list.begin(), as_toml);
    return list.empty() ? "" : fmt::format("{} = [{}]\n", key, fmt::join(list, ", "));
}

std::string format_kind(const CardKind& kind) {
    return fmt::format("\n[fpga.kinds.\"{}\"]\nreset_unloads = {}\n", kind.name,
                       kind.reset_unloads) +
           format_setting("pci_ids", kind.pci_ids) + format_setting("files", kind.files) +
           format_setting("extension", kind.extension) + format_setting("load", kind.load) +
           format_setting("reset", kind.reset) + format_setting("clear", kind.clear) +
           format_setting("health", kind.health) +
           fmt::format("healthy = {}\n", as_toml(kind.healthy)) +
           format_setting("loaded_id", kind.loaded_id) + format_setting("blank_id", kind.blank_id) +
           format_setting("temperature", kind.temperature);
}

std::string format_settings(const FpgaSettings& settings) {
    std::string text =
        fmt::format("[fpga]\nuser_images = {}\n{}spool = \"{}\"\ntools = \"{}\"\nroot = \"{}\"\n"
                    "max_temperature = {}\nload_timeout = \"{}\"\n",
                    settings.user_images, format_setting("store", settings.store), settings.spool,
                    settings.tools, settings.root, settings.max_temperature,
                    format_duration(settings.load_timeout)) +
        format_setting("blank", settings.blank) + format_setting("clear", settings.clear);
    for (const CardKind& kind : settings.kinds)
        text += format_kind(kind);
    return text;
}

std::string format_settings(const PbsSettings& settings) {
    std::string text =
        fmt::format("[pbs]\ndialect = \"{}\"\nspread_ncpus = {}\n\n[pbs.resources]\n",
                    settings.is_pro ? "pro" : "torque", settings.spread_ncpus);
    for (const auto& [name, kind] : settings.resources)
        text += fmt::format("\"{}\" = \"{}\"\n", name,
                            resource_kind_names.at(static_cast<std::size_t>(kind)));
    return text;
}

std::string format_keep(const std::optional<Keep>& keep) {
    return keep && keep->cores > 0 ? fmt::format("keep = {{ cores = {}, memory = \"{}\" }}\n",
                                                 keep->cores, format_size(keep->memory))
                                   : "";
}

std::string format_queue(const Queue& queue) {
    std::string text = fmt::format("[[queues]]\nname = \"{}\"\nnodes = {}\nshare = \"{}\"\n",
                                   queue.name, format_hosts(queue.nodes), name_of(queue.share));
    if (queue.block == BlockKind::device)
        text += "block = \"device\"\n";
    if (queue.near)
        text += "near = true\n";
    text += format_keep(queue.keep);
    if (queue.borrow)
        text += "borrow = true\n";
    if (queue.slots > 0)
        text += fmt::format("slots = {}\n", queue.slots);
    if (!queue.pbs_name.empty())
        text += fmt::format("pbs_name = \"{}\"\n", queue.pbs_name);
    if (!queue.pool.empty())
        text += fmt::format("pool = \"{}\"\n", queue.pool);
    if (queue.default_walltime)
        text +=
            fmt::format("default_walltime = \"{}\"\n", format_duration(*queue.default_walltime));
    if (queue.max_walltime)
        text += fmt::format("max_walltime = \"{}\"\n", format_duration(*queue.max_walltime));
    return text;
}

std::string format_value(double rate) {
    return fmt::format("{}", rate);
}

std::string format_value(const Formula& formula) {
    return fmt::format("\"{}\"", formula.text());
}

std::string format_table(std::string_view key, const auto& values) {
    std::vector<std::string> entries;
    entries.reserve(values.size());
    for (const auto& [name, value] : values)
        entries.push_back(fmt::format("\"{}\" = {}", name, format_value(value)));
    return entries.empty() ? "" : fmt::format("{} = {{ {} }}\n", key, fmt::join(entries, ", "));
}

std::string format_pool(const Pool& pool) {
    return fmt::format(
               "[pools.\"{}\"]\nunit = \"{}\"\nwhen_spent = \"{}\"\ncharge = {}\nrate = {}\n"
               "fairshare_weight = {}\nhalf_life = \"{}\"\n",
               pool.name, pool.unit, when_spent_names.at(static_cast<std::size_t>(pool.when_spent)),
               format_value(pool.charge), pool.rate, pool.fairshare_weight,
               format_duration(pool.half_life)) +
           format_table("queue_charges", pool.queue_charges) +
           format_table("queue_rates", pool.queue_rates) +
           format_table("qos_rates", pool.qos_rates) + format_table("type_rates", pool.type_rates) +
           (pool.currency.empty()
                ? ""
                : fmt::format("price = {}\ncurrency = \"{}\"\n", pool.price, pool.currency)) +
           (pool.warn_at.empty() ? ""
                                 : fmt::format("warn_at = [{}]\n", fmt::join(pool.warn_at, ", "))) +
           (pool.warn_days == 0 ? "" : fmt::format("warn_days = {}\n", pool.warn_days));
}

std::string format_settings(const DaemonSettings& settings) {
    return fmt::format(
        "[daemon]\nstate = \"{}\"\n{}port = {}\n{}", settings.state,
        settings.host.empty() ? "" : fmt::format("host = \"{}\"\n", settings.host), settings.port,
        settings.database.empty() ? "" : fmt::format("database = \"{}\"\n", settings.database));
}

} // namespace

std::string format_group(const NodeGroup& group) {
    const Hardware hardware = undivided(group.hardware);
    std::string text = fmt::format("[[nodes]]\nnames = {}\nsockets = {}\n"
                                   "cores_per_socket = {}\nthreads_per_core = {}\n",
                                   format_hosts(group.names), hardware.sockets,
                                   hardware.cores_per_socket, hardware.threads_per_core);
    if (hardware.memory > 0)
        text += fmt::format("memory = \"{}\"\n", format_size(hardware.memory));
    if (!hardware.os_cores.empty())
        text += fmt::format("os_cores = \"{}\"\n", as_ranges(hardware.os_cores));
    if (hardware.shards > 0)
        text += fmt::format("shards = {}\n", hardware.shards);
    if (!group.properties.empty())
        text += fmt::format("properties = [\"{}\"]\n", fmt::join(group.properties, "\", \""));
    return text + format_keep(group.keep) + format_list("gpus", hardware.gpus, format_gpu) +
           format_list("fpgas", hardware.fpgas, format_fpga);
}

std::string format_site(const Site& site) {
    std::string text =
        fmt::format("name = \"{}\"\n{}", site.name, site.dry_run ? "dry_run = true\n" : "");
    for (const NodeGroup& group : site.groups)
        text += "\n" + format_group(group);
    for (const Queue& queue : site.queues)
        text += "\n" + format_queue(queue);
    for (const Pool& pool : site.pools)
        text += "\n" + format_pool(pool);
    if (site.fpga != FpgaSettings{})
        text += "\n" + format_settings(site.fpga);
    if (site.pbs != PbsSettings{})
        text += "\n" + format_settings(site.pbs);
    if (site.daemon != DaemonSettings{})
        text += "\n" + format_settings(site.daemon);
    return text;
}

} // namespace mortise
