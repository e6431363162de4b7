#include "slurmconf/node_line.hpp"

#include "site/limits.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <charconv>

namespace mortise::slurmconf {
namespace {

std::uint64_t number_up_to(const Setting& setting, std::uint64_t most) {
    const auto number = number_in(setting);
    if (!number || *number > most)
        setting.fail(fmt::format("{} is not a whole number up to {}", quote(setting.value), most));
    return *number;
}

/// CPUs wins even if only a DEFAULT line has it.
const Setting* cpu_count_of(const ConfLine& line) {
    const Setting* cpus = find_setting(line, "cpus");
    return cpus != nullptr ? cpus : find_setting(line, "procs");
}

struct Counts {
    std::uint64_t sockets;
    std::uint64_t cores; ///< of a socket
    std::uint64_t threads;
    std::uint64_t cpus; ///< zero if the line gives none
};

Counts counts_in(const ConfLine& line) {
    // Slurm takes a 0 for a 1.
    const auto count = [](const Setting* setting, std::uint64_t usual) {
        return setting != nullptr ? std::max<std::uint64_t>(number_up_to(*setting, limits::cpus), 1)
                                  : usual;
    };
    Counts counts{.cores = count(find_setting(line, "corespersocket"), 1),
                  .threads = count(find_setting(line, "threadspercore"), 1),
                  .cpus = count(cpu_count_of(line), 0)};
    const std::uint64_t boards = count(find_setting(line, "boards"), 1);
    const std::uint64_t on_socket = counts.cores * counts.threads;
    if (const Setting* each = find_setting(line, "socketsperboard"))
        counts.sockets = boards * count(each, 1);
    else
        counts.sockets = count(
            find_setting(line, "sockets"),
            counts.cpus > 0 && counts.cpus % on_socket == 0 ? counts.cpus / on_socket : boards);
    return counts;
}

Mebibytes memory_in(const ConfLine& line, const char* key, Mebibytes usual) {
    const Setting* setting = find_setting(line, key);
    return setting != nullptr ? number_up_to(*setting, limits::memory) : usual;
}

} // namespace

std::optional<std::uint64_t> number_in(const Setting& setting) {
    const std::string lower = lower_case(setting.value);
    std::string_view text = lower;
    const unsigned shift = text.ends_with('k') ? 10 : 0;
    text.remove_suffix(shift > 0 ? 1 : 0);
    const int base = text.starts_with("0x") ? 16 : text.starts_with('0') ? 8 : 10;
    text.remove_prefix(base == 16 ? 2 : 0);
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
    if (error != std::errc{} || end != text.data() + text.size() || number > UINT64_MAX >> shift)
        return std::nullopt;
    return number << shift;
}

std::set<unsigned> numbers_in(const Setting& setting, std::string_view ranges, unsigned each,
                              unsigned end) {
    std::set<unsigned> found;
    for (const std::string_view range : split(ranges, ",[]")) {
        const auto ends = parse_range(range);
        if (!ends)
            setting.fail(fmt::format("{} is not a range of numbers, such as 0-9", quote(range)));
        for (auto number = ends->first / each; number <= ends->second / each && number < end;
             ++number)
            found.insert(static_cast<unsigned>(number));
    }
    return found;
}

Mebibytes memory_for_jobs(const ConfLine& line) {
    const Mebibytes memory = memory_in(line, "realmemory", 1);
    return memory - std::min(memory, memory_in(line, "memspeclimit", 0));
}

const Setting* sockets_in_doubt(const ConfLine& line) {
    const Counts counts = counts_in(line);
    const Setting* sockets = find_either(line, "sockets", "socketsperboard");
    if (sockets != nullptr)
        return counts.sockets > limits::sockets ? sockets : nullptr;
    return counts.cores == 1 && counts.sockets > 1 ? cpu_count_of(line) : nullptr;
}

std::set<unsigned> os_cores_in(const ConfLine& line, const Hardware& hardware) {
    std::set<unsigned> cores;
    if (const Setting* list = find_setting(line, "cpuspeclist");
        list != nullptr && !list->value.empty()) {
        cores = numbers_in(*list, list->value, hardware.threads_per_core, hardware.all_cores());
    } else if (const Setting* count = find_setting(line, "corespeccount")) {
        // The last core of each socket, from the last socket down, and then the cores before those.
        const auto number = static_cast<unsigned>(number_up_to(*count, hardware.all_cores()));
        for (unsigned taken = 0; taken < number; ++taken)
            cores.insert((hardware.sockets - taken % hardware.sockets) * hardware.cores_per_socket -
                         1 - taken / hardware.sockets);
    }
    if (cores.size() == hardware.all_cores())
        line.front().fail("every core is set aside: correct CoreSpecCount or CpuSpecList");
    return cores;
}

std::string cpu_spec_list(const Hardware& hardware) {
    std::set<unsigned> cpus;
    for (const unsigned core : hardware.os_cores)
        for (unsigned thread = 0; thread < hardware.threads_per_core; ++thread)
            cpus.insert(core * hardware.threads_per_core + thread);
    return as_ranges(cpus);
}

Hardware hardware_in(const ConfLine& line, ImportNotes& notes) {
    Counts counts = counts_in(line);
    const Place& place = line.front().place;
    if (counts.threads > 1 && counts.cpus == counts.sockets * counts.cores) {
        notes.warn(place, "CPUs counts cores, so threads_per_core is 1 here");
        counts.threads = 1;
    } else if (counts.cores > 1 && counts.cpus == counts.sockets) {
        notes.warn(place, "CPUs counts sockets, so each has one core of one thread here");
        counts.cores = counts.threads = 1;
    }
    if (sockets_in_doubt(line) != nullptr)
        notes.warn(place, "Slurm takes each core for a socket: for blocks, kept cores or cards, "
                          "give the node the counts that `slurmd -C` prints");
    if (counts.cores == 1 && counts.sockets > limits::sockets) // more than a site file can hold
        std::swap(counts.sockets, counts.cores);
    if (counts.sockets > limits::sockets ||
        counts.sockets * counts.cores * counts.threads > limits::cpus)
        line.front().fail(fmt::format("more than the limit of {} sockets or {} CPUs in a node",
                                      limits::sockets, limits::cpus));

    Hardware hardware{static_cast<unsigned>(counts.sockets), static_cast<unsigned>(counts.cores),
                      static_cast<unsigned>(counts.threads), memory_for_jobs(line)};
    hardware.os_cores = os_cores_in(line, hardware);
    if (hardware.memory < hardware.cpus()) {
        notes.warn(place, "RealMemory is not set, so memory is a guess: give both files what "
                          "`slurmd -C` prints");
        hardware.memory = Mebibytes{hardware.cpus()} * 1024;
    }
    return hardware;
}

} // namespace mortise::slurmconf
