// The -l grammar: TORQUE's nodes=, procs= and ncpus=, and PBS Pro's select=.
#pragma once

#include "pbs/core/options.hpp"
#include "util/arithmetic.hpp"

#include <chrono>

namespace mortise::pbs {

/// Of CPUs, slots or devices.
inline constexpr std::int64_t most_on_node = 32768;

/// Equal parts of a job, each within one host.
struct Chunk {
    std::uint64_t count = 1;
    bool may_share_hosts = false; ///< with each other
    std::uint64_t slots = 1;      ///< its lines in the node file
    std::uint64_t cpus = 0;       ///< zero for those of its slots
    std::uint64_t gpus = 0;
    std::uint64_t fpgas = 0;
    std::uint64_t bytes = 0;
    Words words;               ///< properties, and perhaps a host's name
    std::uint64_t threads = 0; ///< for OpenMP; zero unless the chunk is from select
    Attributes own;            ///< the site's own resources, as they were written

    // What `own` comes to, by the site's declarations
    std::string gpu_type;
    std::map<std::string, std::uint64_t> gres;

    [[nodiscard]] std::uint64_t all_cpus() const { return cpus > 0 ? cpus : slots; }
    bool operator==(const Chunk&) const = default;
};

/// A zero is no wish.
struct Resources {
    std::vector<Chunk> chunks; ///< never empty
    bool whole_nodes = false;
    std::uint64_t blocks = 0;
    std::chrono::seconds walltime{};
    std::chrono::seconds cpu_time{}; ///< of one process
    std::uint64_t file_bytes = 0;
    int nice = 0;
    Attributes own; ///< the site's own resources for the whole job

    [[nodiscard]] std::uint64_t chunk_count() const;
    [[nodiscard]] std::uint64_t slots() const;
};

struct Totals {
    std::uint64_t cpus = 0;
    std::uint64_t gpus = 0;
    std::uint64_t bytes = 0;

    explicit Totals(const Resources& resources) {
        for (const Chunk& chunk : resources.chunks) {
            cpus += chunk.count * chunk.all_cpus();
            gpus += chunk.count * chunk.gpus;
            bytes += times(chunk.count, chunk.bytes);
        }
    }
};

/// Throws on a resource that is badly written, or clashes with another. Any that it does not know
/// is taken for one of the site's own.
Resources read_resources(const Attributes& attributes, Warnings& warnings);

/// Those that need no declaration, for a job or for a chunk.
Words builtin_resources();

/// Whether it is one of the resources that each say how a job is laid out.
bool is_layout(std::string_view resource);

} // namespace mortise::pbs
