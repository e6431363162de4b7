#include "site/limits.hpp"
#include "slurmconf/grouping.hpp"
#include "slurmconf/import.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::slurmconf {
namespace {

/// "np = 8" as "np=8".
std::string without_blanks_at_equals(std::string_view line) {
    std::string text;
    for (const std::string_view word : split(line, " \t"))
        text.append(text.ends_with('=') || word.starts_with('=') ? "" : " ").append(word);
    return text;
}

/// "node[01-10] np=16 gpus=2 bigmem".
void add_nodes(std::string_view line, const Place& place, Grouping& grouping, ImportNotes& notes) {
    const std::vector<std::string_view> words = split(line, " ");
    std::string_view names = words.front();
    if (names.ends_with(":ts")) {
        names.remove_suffix(3);
        notes.leave_out(place, ":ts");
    }
    ConfLine settings;
    std::vector<std::string_view> properties;
    for (auto word = words.begin() + 1; word != words.end(); ++word)
        if (const auto equals = word->find('='); equals == std::string_view::npos)
            properties.push_back(*word);
        else
            settings.push_back({lower_case(word->substr(0, equals)),
                                printable(word->substr(0, equals)),
                                std::string(word->substr(equals + 1)), place});
    notes.leave_out_others(settings, "np gpus");

    Hardware hardware;
    if (const Setting* cores = find_setting(settings, "np"))
        hardware.cores_per_socket = static_cast<unsigned>(cores->count(limits::cores_per_socket));
    hardware.memory = Mebibytes{hardware.cpus()} * 1024;
    if (const Setting* gpus = find_setting(settings, "gpus"); gpus != nullptr && gpus->value != "0")
        hardware.gpus.assign(gpus->count(limits::devices), {.type = "gpu"});
    const std::vector<std::string> plain = plain_properties(properties, place, notes);
    for (const std::string& node : hosts_in({.spelling = "the name", .place = place}, names))
        grouping.add(node, hardware, plain, place);
}

} // namespace

Import import_torque(const std::filesystem::path& file) {
    Grouping grouping;
    ImportNotes notes;
    Place place{file.string()};
    notes.warn(place,
               "TORQUE lists no sockets, memory or types of GPU, so these are guesses: put in what "
               "`mortise discover` prints on a node of each kind");
    for (const std::string& line : read_lines(file)) {
        ++place.line;
        if (const std::string text = without_blanks_at_equals(line.substr(0, line.find('#')));
            !text.empty())
            add_nodes(text, place, grouping, notes);
    }
    if (grouping.groups().empty())
        throw Error("{} lists no node: give TORQUE's server_priv/nodes", file.string());
    return {plain_site(grouping.groups()), std::move(notes)};
}

} // namespace mortise::slurmconf
