// The grammar of slurm.conf and gres.conf: lines of KEY=VALUE, each with its place.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mortise::slurmconf {

/// What separates the settings of a line.
inline constexpr std::string_view blanks = " \t";

struct Place {
    std::string file;
    unsigned line = 0; ///< zero for what no one line says

    /// "slurm.conf:12".
    [[nodiscard]] std::string text() const;
    auto operator<=>(const Place&) const = default;
};

struct Setting {
    std::string key; ///< in lower case
    std::string spelling;
    std::string value;
    Place place;
    std::size_t offset = 0;       ///< of the key, in the text that was parsed
    std::size_t value_offset = 0; ///< after any quote

    /// Throws "FILE:LINE: KEY: problem".
    [[noreturn]] void fail(std::string_view problem) const;
    /// The value as a number from 1 to `most`.
    [[nodiscard]] std::uint64_t count(std::uint64_t most) const;
};

/// It is never empty, and its first setting says what it is about.
using ConfLine = std::vector<Setting>;

/// The last of that key; null if there is none.
const Setting* find_setting(const ConfLine& line, std::string_view key);

/// The last under either name.
const Setting* find_either(const ConfLine& line, std::string_view key, std::string_view other);
/// Empty if there is none.
std::string value_in(const ConfLine& line, std::string_view key);

/// Whether its value has the word, in any letter case. The setting may be null.
bool has_word(const Setting* setting, std::string_view word);
inline bool mentions(const ConfLine& line, std::string_view key, std::string_view word) {
    return has_word(find_setting(line, key), word);
}

/// Gives a failure the setting's place.
std::vector<std::string> hosts_in(const Setting& setting, std::string_view ranges);

/// The lines of one kind, each after the DEFAULT lines above it.
std::vector<ConfLine> with_defaults(const std::vector<ConfLine>& lines, std::string_view kind);
/// All that is said of the cluster as a whole.
ConfLine cluster_settings(const std::vector<ConfLine>& lines);

/// `text` has no comment or escape.
ConfLine parse_settings(std::string_view text, const Place& place);
std::string format_settings(const ConfLine& line);

using Texts = std::vector<std::string>;

/// The lines of a text file, without their ends or a byte-order mark.
Texts read_lines(const std::filesystem::path& file);
/// `texts[first]`, and the lines that continue it.
Texts statement_at(const Texts& texts, std::size_t first);

using TextSource = std::function<Texts(const std::filesystem::path&)>;

/// With the lines of each included file in its place.
std::vector<ConfLine> read_conf(const std::filesystem::path& file,
                                const TextSource& source = read_lines);
/// No lines if there is no such file.
std::vector<ConfLine> read_conf_if_any(const std::filesystem::path& file);

} // namespace mortise::slurmconf
