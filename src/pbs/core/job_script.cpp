#include "pbs/core/job_script.hpp"

#include "pbs/core/words.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::pbs {
namespace {

/// A queued job may be run by a later release, which must still read this.
constexpr std::string_view mark = "\n# Mortise envelope 1\n";

/// Its length on a line, and then its words.
std::string section(const Environment& variables) {
    Words words;
    for (const auto& [name, value] : variables)
        words.push_back(fmt::format("{}={}", name, value));
    const std::string text = shell_words(words);
    return fmt::format("{}\n{}\n", text.size(), text);
}

Environment take_section(std::string_view& text) {
    const auto line_end = text.find('\n');
    const auto length = parse_count(text.substr(0, line_end));
    if (line_end == std::string_view::npos || !length || *length >= text.size() - line_end - 1)
        throw Error("the job's script is damaged: submit it again");
    Environment variables;
    for (const std::string& word : split_words(text.substr(line_end + 1, *length)))
        variables[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
    text.remove_prefix(line_end + *length + 2);
    return variables;
}

/// Slurm drops the empty lines of a heterogeneous job's script, and edits some that start with #.
std::string with_margin(std::string_view text) {
    std::string lines = ">";
    for (const char letter : text)
        lines += letter == '\n' ? "\n>" : std::string(1, letter);
    return lines + "\n";
}

std::string without_margin(std::string_view lines) {
    std::string text;
    for (const std::string_view line : split(lines, "\n"))
        text.append(line.substr(1)).push_back('\n');
    return text.substr(0, text.size() - 1);
}

} // namespace

std::string seal(const JobScript& job_script, std::string_view command) {
    return fmt::format(
        "#!/bin/sh\n{}{}{}", command, mark,
        with_margin(section(job_script.listed) + section(job_script.exported) + job_script.script));
}

JobScript unseal(std::string_view sealed) {
    const auto start = sealed.find(mark);
    if (start == std::string_view::npos)
        throw Error("the job's script is not from this release of qsub: submit it again");
    const std::string content = without_margin(sealed.substr(start + mark.size()));
    std::string_view text = content;
    JobScript job_script{.listed = take_section(text)};
    job_script.exported = take_section(text);
    job_script.script = text;
    return job_script;
}

} // namespace mortise::pbs
