// A site's own files, in memory: as they were before any render, and with the changes of this one.
#pragma once

#include "slurmconf/setting_edits.hpp"

namespace mortise::slurmconf {

struct Revision {
    std::filesystem::path file; ///< absolute, and through no link
    std::string before;         ///< empty if it does not exist
    std::string after;          ///< empty if it is to go
};

class FileSet {
public:
    /// Without marks, its changes cannot be taken back, and a file that it makes is signed.
    explicit FileSet(bool has_marks = true) : has_marks_(has_marks) {}

    /// None if the file is missing.
    Texts texts_of(const std::filesystem::path& file);
    /// It leaves out mortise.conf.
    std::vector<ConfLine> read(const std::filesystem::path& file);
    /// Whether the administrator has written the Include of mortise.conf.
    [[nodiscard]] bool includes_mortise_conf() const { return includes_mortise_conf_; }

    /// `line` is the statement as it stands, without defaults.
    void change(const ConfLine& line, const Changes& changes);
    void replace(const Place& place, const std::vector<ConfLine>& lines);
    void append(const std::filesystem::path& file, const std::string& text);

    /// Of the files that would change.
    [[nodiscard]] std::vector<Revision> revisions() const;

private:
    struct File {
        std::string content;
        Texts texts;
        /// What is to stand in the place of each of `texts`, and then at the end.
        std::vector<Texts> output;
    };

    File& open(const std::filesystem::path& file);

    bool has_marks_;
    std::map<std::filesystem::path, File> files_;
    bool includes_mortise_conf_ = false;
};

} // namespace mortise::slurmconf
