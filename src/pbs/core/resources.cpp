#include "pbs/core/resources.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/values.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <array>

namespace mortise::pbs {
namespace {

constexpr std::int64_t most_in_job = 1 << 20;
constexpr std::size_t most_chunks = 65536;
constexpr std::size_t most_shared_text = 1U << 20U; // of which each chunk gets a copy

const Words job_resources{"advres", "blocks", "cput",  "feature", "file",          "fpga_image",
                          "fpgas",  "gpus",   "host",  "mem",     "naccesspolicy", "ncpus",
                          "ngpus",  "nice",   "nodes", "pcput",   "place",         "pmem",
                          "procs",  "pvmem",  "qos",   "select",  "vmem",          "walltime"};
const Words node_resources{"ppn", "gpus", "fpgas"};
const Words chunk_resources{"ncpus",    "mem",        "vmem", "ngpus", "nfpgas",
                            "mpiprocs", "ompthreads", "host", "vnode"};

void check_known(const std::string& name, const Words& known, std::string_view where) {
    if (std::ranges::count(known, name) > 0)
        return;
    const auto meant = near_miss(name, known);
    throw Failure(Code::unknown_resource, "{} is no resource{}{}", quote(name), where,
                  meant ? fmt::format("; did you mean {}?", *meant)
                        : fmt::format(": there are {}", fmt::join(known, ", ")));
}

std::uint64_t count_of(std::string_view name, std::string_view text, std::int64_t least = 1,
                       std::int64_t most = most_on_node) {
    return static_cast<std::uint64_t>(parse_number(name, text, least, most));
}

std::vector<std::string_view> parts_of(std::string_view text, const char* separator) {
    std::vector<std::string_view> parts = split(text, separator);
    if (std::ssize(parts) != std::ranges::count(text, *separator) + 1)
        throw Failure(Code::bad_value, "{} has nothing on one side of a {}", quote(text),
                      separator);
    if (parts.size() > most_chunks)
        throw Failure(Code::over_limit, "the request has more than {} parts", most_chunks);
    return parts;
}

std::pair<std::string, std::string_view> name_and_value(std::string_view item) {
    const auto equals = item.find('=');
    return {lower_case(item.substr(0, equals)), item.substr(equals + 1)};
}

/// A chunk with the count that may stand first among `items`, which is then removed.
Chunk counted_chunk(std::vector<std::string_view>& items) {
    if (items.front().find_first_not_of("-0123456789") != std::string_view::npos)
        return {};
    Chunk chunk{.count = count_of("the number of nodes", items.front(), 1, most_in_job)};
    items.erase(items.begin());
    return chunk;
}

Chunk read_node_spec(std::string_view text, Warnings& warnings) {
    constexpr std::array<std::string_view, 3> plain_modes{"shared", "default", "exclusive"};
    constexpr std::array<std::string_view, 3> driver_modes{"exclusive_thread", "exclusive_process",
                                                           "reseterr"};
    std::vector<std::string_view> items = parts_of(text, ":");
    Chunk chunk = counted_chunk(items);
    for (const std::string_view item : items) {
        if (item.find('=') != std::string_view::npos) {
            const auto [name, value] = name_and_value(item);
            check_known(name, node_resources, " of a node");
            (name == "ppn"    ? chunk.slots
             : name == "gpus" ? chunk.gpus
                              : chunk.fpgas) = count_of(name, value, name == "ppn" ? 1 : 0);
        } else if (chunk.gpus > 0 && std::ranges::count(driver_modes, item) > 0) {
            warnings.push_back(
                fmt::format("GPU mode {} is not set: no other job gets these GPUs anyway", item));
        } else if (chunk.gpus == 0 || std::ranges::count(plain_modes, item) == 0) {
            chunk.words.emplace_back(item);
        }
    }
    return chunk;
}

Chunk read_pro_chunk(std::string_view text) {
    std::vector<std::string_view> items = parts_of(text, ":");
    Chunk chunk = counted_chunk(items);
    chunk.cpus = 1;
    for (const std::string_view item : items) {
        const auto [name, value] = name_and_value(item);
        if (item.find('=') == std::string_view::npos)
            chunk.words.emplace_back(item);
        else if (std::ranges::count(chunk_resources, name) == 0)
            chunk.own[std::string(item.substr(0, name.size()))] = value;
        else if (name == "host" || name == "vnode")
            chunk.words.emplace_back(value);
        else if (name == "mem" || name == "vmem")
            chunk.bytes = std::max(chunk.bytes, parse_bytes(value));
        else if (name == "ngpus" || name == "nfpgas")
            (name == "ngpus" ? chunk.gpus : chunk.fpgas) = count_of(name, value, 0);
        else if (name == "ompthreads")
            chunk.threads = count_of(name, value);
        else
            (name == "ncpus" ? chunk.cpus : chunk.slots) = count_of(name, value);
    }
    chunk.threads = chunk.threads > 0 ? chunk.threads : chunk.cpus;
    return chunk;
}

Chunk packed(const std::vector<Chunk>& chunks) {
    Chunk all{.slots = 0, .threads = chunks.front().threads};
    for (const Chunk& chunk : chunks) {
        for (const auto amount :
             {&Chunk::slots, &Chunk::cpus, &Chunk::gpus, &Chunk::fpgas, &Chunk::bytes})
            all.*amount += std::min(times(chunk.*amount, chunk.count), UINT64_MAX - all.*amount);
        all.words.insert(all.words.end(), chunk.words.begin(), chunk.words.end());
        for (const auto& [name, value] : chunk.own)
            if (const auto count = parse_count(value))
                all.own[name] = std::to_string(parse_count(all.own.get(name)).value_or(0) +
                                               times(*count, chunk.count));
            else if (all.own.emplace(name, value).first->second != value)
                throw Failure(Code::bad_value,
                              "chunks that differ in {} cannot be packed on a host",
                              printable(name));
    }
    return all;
}

void read_place(std::string_view text, bool is_select, Resources& resources) {
    std::string arrangement = "free";
    for (const std::string_view item : split(text, ":")) {
        const std::string word = lower_case(item);
        if (word == "excl" || word == "exclhost")
            resources.whole_nodes = true;
        else if (word == "free" || word == "pack" || word == "scatter")
            arrangement = word;
        else if (word == "vscatter") // a host is one vnode
            arrangement = "scatter";
        else if (word != "shared")
            throw Failure(Code::bad_value, "place={} is none of free, pack, scatter and excl",
                          printable(item));
    }
    if (arrangement == "pack")
        resources.chunks = {packed(resources.chunks)};
    else if (is_select || arrangement == "scatter")
        for (Chunk& chunk : resources.chunks)
            chunk.may_share_hosts = arrangement == "free" && chunk.count > 1;
}

void check_clashes(const Attributes& list) {
    for (const auto& [one, other] :
         {std::pair("nodes", "ncpus"), std::pair("nodes", "size"), std::pair("nodes", "select"),
          std::pair("select", "ncpus"), std::pair("select", "procs"), std::pair("ncpus", "procs")})
        if (list.contains(one) && list.contains(other))
            throw Failure(Code::clash, "-l {} and -l {} clash: give one of them", one, other);
}

void read_layout(const Attributes& list, Resources& resources, Warnings& warnings) {
    std::vector<Chunk>& chunks = resources.chunks;
    if (const auto nodes = list.find("nodes"); nodes != list.end())
        for (const std::string_view spec : parts_of(nodes->second, "+"))
            chunks.push_back(read_node_spec(spec, warnings));
    if (const auto select = list.find("select"); select != list.end())
        for (const std::string_view spec : parts_of(select->second, "+"))
            chunks.push_back(read_pro_chunk(spec));
    if (list.contains("procs")) {
        const std::uint64_t count = count_of("procs", list.get("procs"), 1, most_in_job);
        chunks.push_back({.count = count, .may_share_hosts = count > 1});
    }
    if (list.contains("ncpus")) {
        const std::uint64_t cpus = count_of("ncpus", list.get("ncpus"));
        chunks.push_back({.slots = cpus, .cpus = cpus});
    }
    if (chunks.empty())
        chunks.emplace_back();
    read_place(list.get("place"), list.contains("select"), resources);
    if (resources.chunk_count() > most_in_job || resources.slots() > most_in_job)
        throw Failure(Code::over_limit, "the request has more than {} slots", most_in_job);
}

/// What is said for the job as a whole is spread over its chunks.
void read_totals(const Attributes& list, Resources& resources) {
    const auto bytes = [&](const char* one, const char* other) {
        return std::max(parse_bytes(list.get(one, "0")), parse_bytes(list.get(other, "0")));
    };
    const std::uint64_t chunk_count = resources.chunk_count();
    const std::uint64_t share = divide_up(bytes("mem", "vmem"), chunk_count);
    const std::uint64_t for_slot = bytes("pmem", "pvmem");
    const std::uint64_t gpus = count_of("gpus", list.get("gpus", list.get("ngpus", "0")), 0);
    const std::uint64_t fpgas = count_of("fpgas", list.get("fpgas", "0"), 0);
    if (gpus % chunk_count != 0 || fpgas % chunk_count != 0)
        throw Failure(Code::bad_value,
                      "the job's devices do not divide among its {} parts: count them by the node, "
                      "as in nodes=2:gpus=1",
                      chunk_count);
    const std::string words = list.get("feature") + ":" + list.get("host");
    if (words.size() * resources.chunks.size() > most_shared_text)
        throw Failure(Code::over_limit,
                      "feature and host, repeated for each part, are more than {} bytes",
                      most_shared_text);
    for (Chunk& chunk : resources.chunks) {
        chunk.bytes = std::max({chunk.bytes, share, times(for_slot, chunk.slots)});
        chunk.gpus = std::max(chunk.gpus, gpus / chunk_count);
        chunk.fpgas = std::max(chunk.fpgas, fpgas / chunk_count);
        for (const std::string_view word : split(words, ":"))
            chunk.words.emplace_back(word);
    }
}

bool wants_whole_nodes(const std::string& policy) {
    if (policy != "singlejob" && policy != "shared")
        throw Failure(Code::bad_value, "naccesspolicy={} is neither singlejob nor shared",
                      printable(policy));
    return policy == "singlejob";
}

} // namespace

std::uint64_t Resources::chunk_count() const {
    std::uint64_t total = 0;
    for (const Chunk& chunk : chunks)
        total += chunk.count;
    return total;
}

std::uint64_t Resources::slots() const {
    std::uint64_t total = 0;
    for (const Chunk& chunk : chunks)
        total += std::min(times(chunk.slots, chunk.count), UINT64_MAX - total);
    return total;
}

Resources read_resources(const Attributes& attributes, Warnings& warnings) {
    const Attributes list = attributes.under(attribute::wanted);
    check_clashes(list);
    Attributes own;
    for (const auto& [name, value] : list) {
        if (name == "ppn")
            throw Failure(Code::unknown_resource, "ppn belongs to nodes: write nodes=1:ppn={}",
                          printable(value));
        if (std::ranges::count(job_resources, name) == 0)
            own[name] = value;
    }
    Resources resources{
        .whole_nodes = attributes.contains(attribute::whole_nodes) ||
                       wants_whole_nodes(lower_case(list.get("naccesspolicy", "shared"))),
        .blocks = list.contains("blocks") ? count_of("blocks", list.get("blocks")) : 0,
        .walltime = parse_time(list.get("walltime", "0")),
        .file_bytes = parse_bytes(list.get("file", "0")),
        .nice = static_cast<int>(parse_number("nice", list.get("nice", "0"), 0, 19)),
        .own = own};
    if (list.contains("walltime") && resources.walltime.count() == 0)
        throw Failure(Code::bad_value, "walltime is zero: give some time, or leave it out");
    for (const char* name : {"cput", "pcput"})
        if (const auto limit = parse_time(list.get(name, "0")); limit.count() > 0)
            resources.cpu_time =
                resources.cpu_time.count() > 0 ? std::min(limit, resources.cpu_time) : limit;
    read_layout(list, resources, warnings);
    read_totals(list, resources);
    return resources;
}

Words builtin_resources() {
    Words all = job_resources;
    all.insert(all.end(), chunk_resources.begin(), chunk_resources.end());
    return all;
}

bool is_layout(std::string_view resource) {
    return resource == "nodes" || resource == "select" || resource == "ncpus" ||
           resource == "procs";
}

} // namespace mortise::pbs
