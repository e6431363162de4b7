#include "slurmconf/plugstack.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <glob.h>

#include <memory>
#include <set>

namespace mortise::slurmconf {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> matches_of(const fs::path& pattern) {
    glob_t found{};
    glob(pattern.c_str(), 0, nullptr, &found);
    const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

} // namespace

fs::path plugstack_of(const fs::path& slurm_conf, const ConfLine& settings) {
    const std::string named = value_in(settings, "plugstackconfig");
    return slurm_conf.parent_path() / (named.empty() ? "plugstack.conf" : named);
}

std::map<std::string, fs::path> spank_plugins_in(const fs::path& file, const TextSource& source) {
    std::map<std::string, fs::path> plugins;
    std::set<fs::path> seen;
    for (std::vector<fs::path> files{file}; !files.empty();) {
        const fs::path next = files.back();
        files.pop_back();
        if (!fs::is_regular_file(next) || !seen.insert(fs::canonical(next)).second)
            continue;
        for (const std::string& line : source(next)) {
            const auto words = split(std::string_view(line).substr(0, line.find('#')), " \t");
            if (words.size() >= 2 && words[0] == "include")
                std::ranges::move(matches_of(next.parent_path() / words[1]),
                                  std::back_inserter(files));
            else if (words.size() >= 2)
                plugins[fs::path(words[1]).filename()] = words[1];
        }
    }
    return plugins;
}

} // namespace mortise::slurmconf
