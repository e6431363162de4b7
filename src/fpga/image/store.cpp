#include "fpga/image/store.hpp"

#include "fpga/image/staging.hpp"
#include "os/text_file.hpp"

#include <algorithm>

namespace mortise::fpga {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view format = "mortise images 1";
constexpr const char* format_file = ".format";

/// Sorted, and without the hidden ones.
std::vector<std::string> entries_of(const fs::path& folder) {
    std::vector<std::string> names;
    if (fs::is_directory(folder))
        for (const auto& entry : fs::directory_iterator(folder))
            if (const std::string name = entry.path().filename(); !name.starts_with('.'))
                names.push_back(name);
    std::ranges::sort(names);
    return names;
}

} // namespace

void check_files_allowed(const Site& site) {
    if (!site.fpga.user_images)
        throw Error("this site loads only the images in `mortise fpga list`: ask an administrator "
                    "to add it, or to set user_images");
}

Store::Store(const Site& site, const fs::path& site_file)
    : folder_(site.fpga.store.empty() ? site_file.parent_path() / "images"
                                      : fs::path(site.fpga.store)),
      kinds_(site.fpga.kinds) {
    if (!fs::exists(folder_ / format_file))
        return;
    if (const std::string found = read_file(folder_ / format_file, 1024); trim(found) != format)
        throw Error("the image store {} has the format {}, and this Mortise knows only {}: use a "
                    "newer Mortise",
                    folder_.string(), quote(trim(found)), quote(format));
}

std::string Store::anchored(const std::string& value) const {
    if (value.find('\t') != std::string::npos)
        throw Error("image {} has a tab in its name: rename it", quote(value));
    const bool is_file = value.find('/') != std::string::npos ||
                         (has_image_extension(value, kinds_) && !fs::is_directory(folder_ / value));
    return is_file ? fs::absolute(value).string() : value;
}

std::vector<std::string> Store::names() const {
    std::vector<std::string> found = entries_of(folder_);
    std::erase_if(found,
                  [&](const std::string& name) { return entries_of(folder_ / name).empty(); });
    return found;
}

void Store::require_name(const std::string& name) const {
    const std::vector<std::string> known = names();
    if (std::ranges::count(known, name) == 0)
        throw Error("the store has no such name; {}a file needs a '/' or its extension",
                    known.empty()
                        ? "it is empty, and "
                        : fmt::format("did you mean {}? Otherwise, ", quote(nearest(name, known))));
}

std::vector<Build> Store::builds(const std::string& name) const {
    require_name(name);
    std::vector<Build> found;
    for (const std::string& entry : entries_of(folder_ / name)) {
        const fs::path file = folder_ / name / entry;
        found.push_back({file, entry.substr(0, entry.find('.')),
                         read_loadable_image(Bytes(open_for_reading(file)), entry, kinds_)});
    }
    return found;
}

std::optional<Build> Store::build_for(const std::string& name, const Fpga& card) const try {
    for (const Build& build : builds(name))
        if (fits(build.image.target, card) == true)
            return build;
    return std::nullopt;
} catch (const Error&) {
    return std::nullopt;
}

Build Store::add(const std::string& name, const fs::path& file) const {
    if (checked_word(name).starts_with('.') || names_a_file(anchored(name)))
        throw Error("{} would be taken for a file: choose a name without an extension",
                    quote(name));
    const Descriptor source = about_image(file.string(), [&] { return open_for_reading(file); });
    // Every user's sbatch reads the store, whatever the administrator's umask.
    const auto make_folder = [](const fs::path& folder) {
        if (fs::create_directories(folder))
            fs::permissions(folder, fs::perms{0755});
    };
    make_folder(folder_);
    write_file(folder_ / format_file, fmt::format("{}\n", format));

    const StagedFile copy(folder_);
    Build build = about_image(file.string(), [&] {
        Bytes(source).stream([&](std::string_view piece) { copy.append(piece); });
        return Build{.digest = digest_of(copy.bytes()),
                     .image = read_loadable_image(copy.bytes(), file.string(), kinds_)};
    });
    build.file = folder_ / name / (build.digest + build.image.extension);
    const std::vector<Build> others = entries_of(folder_ / name).empty()
                                          ? std::vector<Build>{}
                                          : about_image(name, [&] { return builds(name); });
    make_folder(folder_ / name);
    fs::permissions(copy.path(), fs::perms{0644});
    fs::rename(copy.path(), build.file);
    for (const Build& other : others)
        if (other.file != build.file && other.image.target == build.image.target)
            fs::remove(other.file);
    return build;
}

void Store::remove(const std::string& name, const std::string& shell) const {
    if (shell.empty()) { // without reading the builds, so that a damaged one can go too
        about_image(name, [&] { require_name(name); });
        fs::remove_all(folder_ / name);
        return;
    }
    std::vector<std::string> kept;
    const std::vector<Build> all = about_image(name, [&] { return builds(name); });
    for (const Build& build : all) {
        const Shell& built_for = build.image.target.shell;
        if (shell == built_for.platform ||
            (!built_for.interface_id.empty() && normal_id(shell) == built_for.interface_id))
            fs::remove(build.file);
        else
            kept.push_back(built_for.text());
    }
    if (kept.size() == all.size())
        throw Error("{} has no build for {}, only for {}", quote(name), quote(shell),
                    fmt::join(kept, " and "));
    if (kept.empty())
        fs::remove(folder_ / name);
}

} // namespace mortise::fpga
