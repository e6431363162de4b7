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

Mebibytes size_or_none(std::string_view text) {
    const std::string word = lower_case(trim(text));
    return word == "0" || word == "0mib" || word == "none" ? 0 : parse_size(text);
}

Keep read_amounts(const Field& table, Mebibytes memory_per_core) {
    const Section entry(table, {"cores", "memory"});
    Keep keep;
    if (const auto cores = entry.find("cores"))
        keep.cores = cores->number(1, most_kept_cores);
    const auto memory = entry.find("memory");
    keep.memory = memory ? memory->parse(size_or_none) : keep.cores * memory_per_core;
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

void refuse_whole_shares(const Field& field, const Queue& queue) {
    if (queue.share != Share::cores)
        field.fail(fmt::format("queue {} hands out whole {} with their devices, so there is "
                               "nothing to keep: remove keep, or share",
                               queue.name, name_of(queue.share)));
}

void read_queue_keep(const Section& table, const Site& site, Queue& queue) {
    const auto field = table.find("keep");
    if (const auto borrow = table.find("borrow"); borrow && borrow->flag()) {
        queue.borrow = true;
        if (field)
            borrow->fail("a queue that borrows keeps nothing: remove its keep");
    }
    if (field) {
        refuse_whole_shares(*field, queue);
        queue.keep = read_amounts(*field, least_memory_per_core(site));
    }
    for (const NodeGroup* group : site.groups_of(queue))
        if (group->keep && !queue.borrow)
            refuse_whole_shares(table.require("name", ""), queue);
        else if (field)
            check_leaves_something(*field, *queue.keep, *group);
}

} // namespace

Keep read_keep_of_nodes(const Field& table, const NodeGroup& group) {
    const Hardware& hardware = group.hardware;
    if (hardware.devices() == 0)
        table.fail(
            fmt::format("{} has no device to keep cores for: remove keep", group.names.front()));
    const Keep keep = read_amounts(table, hardware.memory / hardware.cores());
    check_leaves_something(table, keep, group);
    return keep;
}

void read_keep(const std::vector<Section>& queue_tables, Site& site) {
    std::set<std::string_view> with_own;
    for (const NodeGroup& group : site.groups)
        if (group.keep)
            with_own.insert(group.names.begin(), group.names.end());
    std::unordered_map<std::string_view, const Queue*> first_queue;
    for (std::size_t position = 0; position < queue_tables.size(); ++position) {
        const Section& table = queue_tables[position];
        Queue& queue = site.queues[position];
        read_queue_keep(table, site, queue);
        for (const std::string& node : queue.nodes) {
            if (queue.borrow || with_own.contains(node))
                continue;
            if (const Queue* other = first_queue.emplace(node, &queue).first->second;
                other->keep != queue.keep)
                table.find("keep")
                    .value_or(*table.find("name"))
                    .fail(fmt::format("queue {} keeps {} on {}, but queue {} keeps {}: give both "
                                      "the same keep, or separate nodes",
                                      queue.name, describe(queue.keep), node, other->name,
                                      describe(other->keep)));
        }
    }
    follow_keep_of_nodes(site);
}

} // namespace mortise
