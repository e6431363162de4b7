#include "site/keep_reader.hpp"

#include "util/strings.hpp"

#include <algorithm>
#include <unordered_map>

namespace mortise {
namespace {

constexpr unsigned most_kept_cores = 1024;

/// A kept core is no use without memory, so by default it has that of any other core.
Mebibytes least_memory_per_core(const Site& site) {
    Mebibytes least = std::numeric_limits<Mebibytes>::max();
    for (const NodeGroup& group : site.groups)
        if (group.hardware.devices() > 0)
            least = std::min(least, group.hardware.memory / group.hardware.cores());
    return least == std::numeric_limits<Mebibytes>::max() ? 1 : least;
}

Keep read_amounts(const Field& table, const Site& site) {
    const Section entry(table, {"cores", "memory"});
    Keep keep;
    if (const auto cores = entry.find("cores"))
        keep.cores = cores->number(1, most_kept_cores);
    const auto memory = entry.find("memory");
    keep.memory = memory ? memory->parse(parse_size) : keep.cores * least_memory_per_core(site);
    return keep;
}

void check_leaves_something(const Field& field, const Keep& keep, const NodeGroup& group) {
    const Hardware& hardware = group.hardware;
    const unsigned devices = hardware.devices();
    if (keep.cores * devices >= hardware.cores())
        field.fail(fmt::format("{} for each of {} leaves {} none of its {}: keep at most {}, or "
                               "give it a queue without keep",
                               counted(keep.cores, "core"), counted(devices, "device"),
                               group.names.front(), hardware.cores(),
                               (hardware.cores() - 1) / devices));
    if (keep.memory * devices + hardware.cpus() > hardware.memory)
        field.fail(fmt::format("{} for each of {} leaves {} none of its {}: keep less memory",
                               format_size(keep.memory), counted(devices, "device"),
                               group.names.front(), format_size(hardware.memory)));
}

std::string describe(const std::optional<Keep>& keep) {
    return keep ? fmt::format("{} and {}", counted(keep->cores, "core"), format_size(keep->memory))
                : "nothing";
}

} // namespace

void read_keep(const std::vector<Section>& queue_tables, Site& site) {
    std::unordered_map<std::string_view, const Queue*> first_queue;
    for (std::size_t position = 0; position < queue_tables.size(); ++position) {
        Queue& queue = site.queues[position];
        const auto field = queue_tables[position].find("keep");
        if (field) {
            if (queue.share != Share::cores)
                field->fail(fmt::format("queue {} hands out whole {} with their devices, so there "
                                        "is nothing to keep: remove keep, or share",
                                        queue.name, name_of(queue.share)));
            queue.keep = read_amounts(*field, site);
            for (const NodeGroup* group : site.groups_of(queue))
                check_leaves_something(*field, *queue.keep, *group);
        }
        for (const std::string& node : queue.nodes)
            if (const Queue* other = first_queue.emplace(node, &queue).first->second;
                other->keep != queue.keep)
                field.value_or(*queue_tables[position].find("name"))
                    .fail(fmt::format("queue {} keeps {} on {}, but queue {} keeps {}: give both "
                                      "the same keep, or separate nodes",
                                      queue.name, describe(queue.keep), node, other->name,
                                      describe(other->keep)));
    }
}

} // namespace mortise
