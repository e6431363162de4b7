// The grammar of slurm.conf and gres.conf: lines of KEY=VALUE, each with its place.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mortise::adopt {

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

    /// Throws "FILE:LINE: KEY=VALUE: problem".
    [[noreturn]] void fail(std::string_view problem) const;
    [[nodiscard]] std::uint64_t count(std::uint64_t most) const;
};

/// It is never empty, and its first setting says what it is about.
using ConfLine = std::vector<Setting>;

/// The last of that key; null if there is none.
const Setting* find_setting(const ConfLine& line, std::string_view key);

/// With the lines of each included file in its place.
std::vector<ConfLine> read_conf(const std::filesystem::path& file);

/// The lines of a text file, without their ends or a byte-order mark.
std::vector<std::string> read_lines(const std::filesystem::path& file);

} // namespace mortise::adopt
