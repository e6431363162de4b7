#include "pbs/core/site_resources.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/values.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

namespace mortise::pbs {
namespace {

std::optional<bool> as_flag(std::string_view value) {
    const std::string word = lower_case(value);
    return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

std::optional<ResourceKind> declared_kind(const std::string& name, const PbsSettings& site) {
    if (const auto found = site.resources.find(lower_case(name)); found != site.resources.end())
        return found->second;
    return lower_case(name) == "gpu_type" ? std::optional(ResourceKind::gpu_type) : std::nullopt;
}

[[noreturn]] void refuse_undeclared(const std::string& name, const PbsSettings& site) {
    Words known = builtin_resources();
    if (std::ranges::count(known, lower_case(name)) > 0)
        throw Failure(Code::unknown_resource,
                      "{} is on the wrong side of select: move it into or out of the chunk", name);
    known.emplace_back("gpu_type");
    for (const auto& entry : site.resources)
        known.push_back(entry.first);
    const auto meant = near_miss(name, known);
    throw Failure(Code::unknown_resource,
                  "{} is no resource here{} An administrator can declare it under [pbs.resources] "
                  "in the site file",
                  quote(name), meant ? fmt::format("; did you mean {}?", *meant) : ".");
}

void apply(ResourceKind kind, const std::string& name, const std::string& value, Chunk& chunk) {
    if (kind == ResourceKind::gpu_type && chunk.gpus > 0)
        chunk.gpu_type = checked_word(value);
    else if (kind == ResourceKind::gres && parse_bytes(value) > 0)
        chunk.gres[lower_case(name)] = parse_bytes(value);
    else if (kind == ResourceKind::feature && as_flag(value) != false)
        chunk.words.push_back(checked_word(as_flag(value) ? name : value));
}

} // namespace

Resources with_declarations(Resources resources, const PbsSettings& site) {
    const auto has_gpus = [](const Chunk& chunk) { return chunk.gpus > 0; };
    const auto check_gpus = [](ResourceKind kind, const std::string& name, bool has_any) {
        if (kind == ResourceKind::gpu_type && !has_any)
            throw Failure(Code::bad_value, "{} is the type of no GPU: add ngpus=1", name);
    };
    for (const auto& [name, value] : resources.own) {
        const auto kind = declared_kind(name, site);
        if (!kind)
            refuse_undeclared(name, site);
        check_gpus(*kind, name, std::ranges::any_of(resources.chunks, has_gpus));
        for (Chunk& chunk : resources.chunks)
            apply(*kind, name, value, chunk);
    }
    for (Chunk& chunk : resources.chunks)
        for (const auto& [name, value] : chunk.own) {
            const auto kind = declared_kind(name, site);
            if (!kind && as_flag(value) != true) // which is a property
                refuse_undeclared(name, site);
            check_gpus(kind.value_or(ResourceKind::feature), name, has_gpus(chunk));
            apply(kind.value_or(ResourceKind::feature), name, value, chunk);
        }
    return resources;
}

std::string licenses_of(const Resources& resources, const PbsSettings& site) {
    std::map<std::string, std::uint64_t> counts;
    const auto add = [&](const Attributes& own, std::uint64_t copies) {
        for (const auto& [name, value] : own)
            if (declared_kind(name, site) == ResourceKind::license)
                counts[lower_case(name)] +=
                    copies * static_cast<std::uint64_t>(
                                 as_flag(value) ? static_cast<std::int64_t>(as_flag(value) == true)
                                                : parse_number(name, value, 0, most_on_node));
    };
    add(resources.own, 1);
    for (const Chunk& chunk : resources.chunks)
        add(chunk.own, chunk.count);
    Words items;
    for (const auto& [name, count] : counts)
        if (count > 0)
            items.push_back(fmt::format("{}:{}", name, count));
    return joined(items, ",");
}

bool starts_here(const Resources& resources, const PbsSettings& site) {
    return std::ranges::any_of(resources.own, [&](const auto& entry) {
        return declared_kind(entry.first, site) == ResourceKind::start_here &&
               as_flag(entry.second) != false;
    });
}

void select_for_ncpus(Attributes& attributes, const PbsSettings& site, std::uint64_t node_cpus) {
    const std::string wanted(attribute::wanted);
    const auto cpus = parse_count(attributes.resource("ncpus"));
    if (!cpus || *cpus == 0 || !(site.is_pro || site.spread_ncpus) ||
        attributes.contains(wanted + "select") || attributes.contains(wanted + "nodes") ||
        attributes.contains(wanted + "procs"))
        return;
    const std::uint64_t each =
        site.spread_ncpus && node_cpus > 0 ? std::min(*cpus, node_cpus) : *cpus;
    if (*cpus % each != 0)
        throw Failure(
            Code::over_limit,
            "ncpus={} is more than a node has, and fills no whole number of them: ask for "
            "a multiple of {}",
            *cpus, each);
    attributes.erase(wanted + "ncpus");
    attributes[wanted + "select"] =
        site.spread_ncpus
            ? fmt::format("{0}:ncpus={1}:mpiprocs={1}:ompthreads=1", *cpus / each, each)
            : fmt::format("1:ncpus={}", each);
    if (*cpus > each)
        attributes.try_emplace(wanted + "place", "scatter");
}

} // namespace mortise::pbs
