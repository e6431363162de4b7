#include "slurmconf/file_set.hpp"

#include "os/text_file.hpp"
#include "site/mortise_conf.hpp"
#include "slurmconf/edit_annotations.hpp"
#include "util/strings.hpp"

namespace mortise::slurmconf {

namespace fs = std::filesystem;

FileSet::File& FileSet::open(const fs::path& file) {
    const auto [entry, is_new] = files_.try_emplace(fs::weakly_canonical(fs::absolute(file)));
    File& opened = entry->second;
    if (!is_new)
        return opened;
    if (fs::exists(file)) {
        for (const auto& line : without_annotations(read_lines(file), file)) {
            opened.texts.push_back(line.value_or(""));
            opened.output.push_back(line ? Texts{*line} : Texts{});
        }
        opened.content = read_file(file);
    }
    opened.output.emplace_back();
    return opened;
}

Texts FileSet::texts_of(const fs::path& file) {
    return open(file).texts;
}

std::vector<ConfLine> FileSet::read(const fs::path& file) {
    return read_conf(file, [this](const fs::path& part) {
        if (part.filename() != mortise_conf_name)
            return texts_of(part);
        includes_mortise_conf_ = true;
        return Texts{};
    });
}

void FileSet::change(const ConfLine& line, const Changes& changes) {
    if (changes.empty())
        return;
    const Place& place = line.front().place;
    File& file = open(place.file);
    std::size_t at = place.line - 1;
    if (const auto edited = with_changes(statement_at(file.texts, at), changes, place))
        for (const std::string& text : *edited)
            file.output[at++] = {text};
    else
        replace(place, {changed(line, changes)});
}

void FileSet::replace(const Place& place, const std::vector<ConfLine>& lines) {
    File& file = open(place.file);
    std::size_t at = place.line - 1;
    for (const std::string& text : statement_at(file.texts, at))
        file.output[at++] = {disabled_line(text)};
    for (const ConfLine& line : lines)
        file.output[at - 1].push_back(added_line(format_settings(line)));
}

void FileSet::append(const fs::path& file, const std::string& text) {
    open(file).output.back().push_back(added_line(text));
}

std::vector<Revision> FileSet::revisions() const {
    std::vector<Revision> revisions;
    for (const auto& [path, file] : files_) {
        Texts lines;
        for (const Texts& texts : file.output)
            lines.insert(lines.end(), texts.begin(), texts.end());
        if (!has_marks_)
            lines = without_marks(lines);
        if (!has_marks_ && !lines.empty() && !fs::exists(path))
            lines.insert(lines.begin(), fmt::format("{}.", render_signature));
        if (lines == (file.content.empty() ? Texts{} : read_lines(path)))
            continue;
        const char* line_end = file.content.find("\r\n") != std::string::npos ? "\r\n" : "\n";
        std::string after = file.content.starts_with("\ufeff") ? "\ufeff" : "";
        for (const std::string& line : lines)
            after += line + line_end;
        revisions.push_back({path, file.content, after});
    }
    return revisions;
}

} // namespace mortise::slurmconf
