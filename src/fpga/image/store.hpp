// The site's images: a folder for each name, and in it one build for each shell, named by its
// SHA-256. A file there therefore never changes.
#pragma once

#include "fpga/image/image.hpp"

namespace mortise::fpga {

struct Build {
    std::filesystem::path file;
    std::string digest;
    Image image;
};

/// For a value that `Store::anchored` gave.
inline bool names_a_file(std::string_view value) {
    return value.starts_with('/');
}

/// Throws unless the site lets jobs bring files.
void check_files_allowed(const Site& site);

class Store {
public:
    /// `site_file` is the one that the cluster reads.
    Store(const Site& site, const std::filesystem::path& site_file);

    /// A value of --fpga-image as it means the same in any folder: a name, or an absolute path.
    [[nodiscard]] std::string anchored(const std::string& value) const;

    [[nodiscard]] std::vector<std::string> names() const;
    /// Throws if there is no such name.
    [[nodiscard]] std::vector<Build> builds(const std::string& name) const;

    /// Empty if the name is gone or damaged, or has none that fits.
    [[nodiscard]] std::optional<Build> build_for(const std::string& name, const Fpga& card) const;

    /// Takes the place of the name's build for the same shell, if there is one.
    [[nodiscard]] Build add(const std::string& name, const std::filesystem::path& file) const;
    /// The build for one shell, given by id or platform, or with an empty `shell` all of them.
    void remove(const std::string& name, const std::string& shell) const;

private:
    void require_name(const std::string& name) const;

    std::filesystem::path folder_;
    std::vector<CardKind> kinds_;
};

} // namespace mortise::fpga
