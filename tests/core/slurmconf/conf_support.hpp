#pragma once

#include "os/posix.hpp"
#include "site/site_file.hpp"
#include "slurmconf/import.hpp"
#include "slurmconf/render.hpp"
#include "support.hpp"
#include "util/strings.hpp"

namespace mortise::slurmconf {

using testing::ElementsAre;
using testing::IsEmpty;

inline std::vector<ConfLine> lines_of(std::string_view text) {
    return read_conf("slurm.conf", [&](const std::filesystem::path& /*file*/) {
        const auto lines = split(text, "\n");
        return Texts(lines.begin(), lines.end());
    });
}

/// A cluster's files, which are rendered for the site that they import as.
class ImportedCluster : public InFolder {
protected:
    void write(const char* name, std::string_view text) const { write_file(root / name, text); }

    [[nodiscard]] Site imported() const {
        return without_maintenance(import_slurm(read_conf(root / "slurm.conf"), {})).site;
    }

    [[nodiscard]] Rendering rendering_of(const Site& site) const {
        return render(site, {.plugin_folder = "/slurm"}, {root / "slurm.conf", "/mortise", true});
    }

    /// With the files' folder left out.
    [[nodiscard]] std::vector<std::string> found(Severity severity, const Site& site) const {
        std::vector<std::string> texts;
        const std::string folder = root / "";
        for (Finding finding : rendering_of(site).findings.all()) {
            if (const auto at = finding.what.find(folder); at != std::string::npos)
                finding.what.erase(at, folder.size());
            EXPECT_NE(finding.remedy, "");
            if (finding.severity == severity)
                texts.push_back(finding.what);
        }
        return texts;
    }
};

inline Site in_blocks(Site site) {
    site.queues.front().share = Share::blocks;
    return site;
}

inline Site with_pool(Site site) {
    site.pools.push_back({.name = "cpu", .unit = "core-hours"});
    return site;
}

} // namespace mortise::slurmconf
