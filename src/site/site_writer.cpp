// Nothing here needs escaping: the reader lets no quote, backslash or control character in.
#include "site/hostlist.hpp"
#include "site/site_file.hpp"

#include <fmt/format.h>

namespace mortise {
namespace {

std::string format_gpu(const Gpu& gpu) {
    std::string text = fmt::format(R"(type = "{}", vendor = "{}", socket = {})", gpu.type,
                                   name_of(gpu.vendor), gpu.socket);
    if (!gpu.pci.empty())
        text += fmt::format(R"(, pci = "{}")", gpu.pci);
    if (!gpu.file.empty())
        text += fmt::format(R"(, file = "{}")", gpu.file);
    return text;
}

std::string format_queue(const Queue& queue) {
    std::string text = fmt::format("[[queues]]\nname = \"{}\"\nnodes = \"{}\"\nshare = \"{}\"\n",
                                   queue.name, compress_hosts(queue.nodes), name_of(queue.share));
    if (queue.default_walltime)
        text +=
            fmt::format("default_walltime = \"{}\"\n", format_duration(*queue.default_walltime));
    if (queue.max_walltime)
        text += fmt::format("max_walltime = \"{}\"\n", format_duration(*queue.max_walltime));
    return text;
}

} // namespace

std::string format_group(const NodeGroup& group) {
    const Hardware& hardware = group.hardware;
    std::string text = fmt::format("[[nodes]]\nnames = \"{}\"\nsockets = {}\n"
                                   "cores_per_socket = {}\nthreads_per_core = {}\n",
                                   compress_hosts(group.names), hardware.sockets,
                                   hardware.cores_per_socket, hardware.threads_per_core);
    if (hardware.memory > 0)
        text += fmt::format("memory = \"{}\"\n", format_size(hardware.memory));
    if (!group.properties.empty())
        text += fmt::format("properties = [\"{}\"]\n", fmt::join(group.properties, "\", \""));
    if (!hardware.gpus.empty()) {
        text += "gpus = [\n";
        for (const Gpu& gpu : hardware.gpus)
            text += fmt::format("  {{ {} }},\n", format_gpu(gpu));
        text += "]\n";
    }
    return text;
}

std::string format_site(const Site& site) {
    std::string text = fmt::format("name = \"{}\"\n", site.name);
    for (const NodeGroup& group : site.groups)
        text += "\n" + format_group(group);
    for (const Queue& queue : site.queues)
        text += "\n" + format_queue(queue);
    return text;
}

} // namespace mortise
