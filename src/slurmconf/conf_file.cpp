#include "slurmconf/conf_file.hpp"

#include "os/text_file.hpp"
#include "site/mortise_conf.hpp"
#include "util/error.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurmconf {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file = 16U << 20U;
constexpr std::size_t most_files = 1000;
constexpr std::size_t most_lines = 1'000'000;
constexpr unsigned deepest_include = 16;
constexpr std::size_t longest_include = 4096; // which also bounds the recursion over %c

/// Takes off its comment and its escapes. True if it goes on in the next line.
bool append_content(std::string& content, std::string_view line) {
    for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
        if (line[at] == '\\') {
            const auto next = line.find_first_not_of(blanks, at + 1);
            if (next == std::string_view::npos || (line[next] == '#' && next > at + 1))
                return true;
            ++at;
        }
        content += line[at];
    }
    return false;
}

/// That of the statement that starts at `next`, which it moves to the one after.
std::string take_content(const Texts& texts, std::size_t& next) {
    std::string content;
    while (append_content(content, texts[next++]) && next < texts.size()) {
    }
    return content;
}

class ConfReader {
public:
    explicit ConfReader(TextSource source) : source_(std::move(source)) {}

    std::vector<ConfLine> take(const fs::path& file) {
        top_folder_ = file.parent_path();
        read(file, 0);
        return std::move(lines_);
    }

private:
    void read(const fs::path& file, unsigned depth) {
        const Texts texts = source_(file);
        for (std::size_t next = 0; next < texts.size();) {
            const Place place{file.string(), static_cast<unsigned>(next + 1)};
            const std::string content = take_content(texts, next);
            const auto words = split(content, blanks);
            if (words.size() == 2 && lower_case(words[0]) == "include")
                include(locate(with_cluster_name(words[1], place), file, place), place, depth + 1);
            else if (!words.empty())
                lines_.push_back(parse_settings(content, place));
            if (lines_.size() > most_lines)
                throw Error("{}: the configuration has more lines than the limit of {}",
                            place.text(), most_lines);
        }
    }

    /// Slurm 22.05 looks beside the including file, and later releases beside the first.
    [[nodiscard]] fs::path locate(const std::string& name, const fs::path& from,
                                  const Place& place) const {
        const fs::path near = from.parent_path() / name;
        const fs::path top = top_folder_ / name;
        if (fs::exists(near) && fs::exists(top) && !fs::equivalent(near, top))
            throw Error("{}: Include means {} or {}, by Slurm's release: write the whole path",
                        place.text(), near.string(), top.string());
        return fs::exists(top) ? top : near;
    }

    void include(const fs::path& file, const Place& place, unsigned depth) {
        if (depth > deepest_include || ++files_ > most_files)
            throw Error(
                "{}: Include goes past {} levels or {} files: check that no file includes itself",
                place.text(), deepest_include, most_files);
        if (file.filename() == mortise_conf_name && !fs::exists(file))
            return; // so that render can mend a cluster that has lost it
        if (!fs::is_regular_file(file))
            throw Error("{}: Include names {}, which is no file here: copy it too", place.text(),
                        quote(file.string()));
        read(file, depth);
    }

    [[nodiscard]] std::string with_cluster_name(std::string_view name, const Place& place) const {
        if (name.size() > longest_include)
            throw Error("{}: Include names a path longer than the limit of {} characters",
                        place.text(), longest_include);
        const auto mark = name.find("%c");
        if (mark == std::string_view::npos)
            return std::string(name);
        for (const ConfLine& line : lines_)
            if (const Setting* cluster = find_setting(line, "clustername"))
                return fmt::format("{}{}{}", name.substr(0, mark), cluster->value,
                                   with_cluster_name(name.substr(mark + 2), place));
        throw Error("{}: %c needs a ClusterName above it", place.text());
    }

    TextSource source_;
    fs::path top_folder_;
    std::vector<ConfLine> lines_;
    std::size_t files_ = 0;
};

} // namespace

std::string Place::text() const {
    return line == 0 ? printable(file) : fmt::format("{}:{}", printable(file), line);
}

void Setting::fail(std::string_view problem) const {
    throw Error("{}: {}: {}", place.text(), spelling, problem);
}

std::uint64_t Setting::count(std::uint64_t most) const {
    const auto number = parse_count(value);
    if (!number || *number == 0 || *number > most)
        fail(fmt::format("{} is not a whole number from 1 to {}", quote(value), most));
    return *number;
}

const Setting* find_setting(const ConfLine& line, std::string_view key) {
    const auto found = std::find_if(line.rbegin(), line.rend(),
                                    [&](const Setting& one) { return one.key == key; });
    return found == line.rend() ? nullptr : &*found;
}

bool has_word(const Setting* setting, std::string_view word) {
    return setting != nullptr && lower_case(setting->value).find(word) != std::string::npos;
}

std::vector<std::string> hosts_in(const Setting& setting, std::string_view ranges) {
    try {
        return expand_hosts(ranges);
    } catch (const Error& error) {
        setting.fail(error.what());
    }
}

std::vector<ConfLine> with_defaults(const std::vector<ConfLine>& lines, std::string_view kind) {
    std::vector<ConfLine> found;
    std::map<std::string, Setting> defaults;
    for (const ConfLine& line : lines) {
        if (line.front().key != kind)
            continue;
        if (lower_case(line.front().value) == "default") {
            for (const Setting& setting : line)
                defaults[setting.key] = setting;
            continue;
        }
        ConfLine& whole = found.emplace_back(ConfLine{line.front()});
        for (const auto& [key, setting] : defaults)
            if (key != kind && key != "selecttypeparameters") // which Slurm hands down to none
                whole.push_back(setting);
        whole.insert(whole.end(), line.begin() + 1, line.end());
    }
    return found;
}

const Setting* find_either(const ConfLine& line, std::string_view key, std::string_view other) {
    return std::max(find_setting(line, key), find_setting(line, other), std::less{});
}

std::string value_in(const ConfLine& line, std::string_view key) {
    const Setting* setting = find_setting(line, key);
    return setting != nullptr ? setting->value : "";
}

ConfLine cluster_settings(const std::vector<ConfLine>& lines) {
    ConfLine settings;
    for (const ConfLine& line : lines)
        if (const std::string& kind = line.front().key;
            kind != "nodename" && kind != "partitionname" && kind != "nodeset")
            settings.insert(settings.end(), line.begin(), line.end());
    return settings;
}

ConfLine parse_settings(std::string_view text, const Place& place) {
    ConfLine line;
    const auto offset_of = [&](std::string_view part) {
        return static_cast<std::size_t>(part.data() - text.data());
    };
    for (std::string_view rest = text; !(rest = trim(rest)).empty();) {
        const auto equals = rest.find('=');
        const std::string_view key = trim(rest.substr(0, equals));
        if (equals == std::string_view::npos || key.empty() ||
            key.find_first_of(blanks) != std::string_view::npos)
            throw Error(
                "{}: {} is not KEY=VALUE: put a value with blanks in quotes, and a comment after #",
                place.text(), quote(rest));
        rest = trim(rest.substr(equals + 1));
        const bool is_quoted = rest.starts_with('"');
        const auto end =
            is_quoted ? rest.find('"', 1) : std::min(rest.find_first_of(blanks), rest.size());
        if (end == std::string_view::npos)
            throw Error("{}: the quote in {} is never closed", place.text(), quote(rest));
        const std::string_view value = is_quoted ? rest.substr(1, end - 1) : rest.substr(0, end);
        line.push_back({lower_case(key), printable(key), std::string(value), place, offset_of(key),
                        offset_of(value)});
        rest.remove_prefix(end + (is_quoted ? 1 : 0));
    }
    return line;
}

std::string format_settings(const ConfLine& line) {
    std::vector<std::string> words;
    for (const Setting& setting : line) {
        const bool is_plain =
            !setting.value.empty() && setting.value.find_first_of(blanks) == std::string::npos;
        std::string value;
        for (const char letter : setting.value)
            value +=
                letter == '#' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
        words.push_back(
            fmt::format("{0}={1}{2}{1}", setting.spelling, is_plain ? "" : "\"", value));
    }
    return joined(words, " ");
}

Texts statement_at(const Texts& texts, std::size_t first) {
    std::size_t end = first;
    take_content(texts, end);
    return {texts.begin() + static_cast<long>(first), texts.begin() + static_cast<long>(end)};
}

Texts read_lines(const fs::path& file) {
    const std::string text(without_byte_order_mark(read_file(file, largest_file)));
    refuse_binary(text, file);
    std::vector<std::string> lines;
    for (std::size_t start = 0; start < text.size();) {
        const auto end = std::min(text.find_first_of("\r\n", start), text.size());
        lines.push_back(text.substr(start, end - start));
        start = end + (text.compare(end, 2, "\r\n") == 0 ? 2 : 1);
    }
    return lines;
}

std::vector<ConfLine> read_conf(const fs::path& file, const TextSource& source) {
    return ConfReader(source).take(file);
}

std::vector<ConfLine> read_conf_if_any(const fs::path& file) {
    return fs::exists(file) ? read_conf(file) : std::vector<ConfLine>{};
}

} // namespace mortise::slurmconf
