#include "cli/check_plugins.hpp"

#include "slurm/client/plugin_release.hpp"
#include "slurmconf/plugin_names.hpp"
#include "slurmconf/plugstack.hpp"
#include "slurmconf/render.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;
using slurmconf::ConfLine;
using slurmconf::Findings;
using slurmconf::RequiredSettings;
using slurmconf::Severity;

/// As Slurm looks for a plugin. Empty if it would not find it.
fs::path in_plugin_folders(const std::string& folders, const fs::path& plugin) {
    for (const std::string_view folder : split(folders, ":"))
        if (fs::path file = folder / plugin; fs::exists(file))
            return file;
    return {};
}

void check_back(const fs::path& plugin, Findings& findings) {
    const std::map<fs::path, const char*> backs{
        {slurmconf::spank_mortise_plugin, slurmconf::spank_mortise_impl},
        {slurmconf::spank_fpga_plugin, slurmconf::spank_fpga_impl},
        {slurmconf::prep_plugin, slurmconf::job_submit_plugin},
        {slurmconf::cli_filter_plugin, slurmconf::cli_filter_impl}};
    if (const auto back = backs.find(plugin.filename());
        back != backs.end() && !fs::exists(plugin.parent_path() / back->second))
        findings.add({Severity::fault,
                      fmt::format("{} needs {} beside it", plugin.string(), back->second),
                      "install all of lib/mortise in one folder"});
}

} // namespace

void check_plugins(const RequiredSettings& required, const fs::path& conf, const ConfLine& settings,
                   Findings& findings) {
    const std::string own_folders = value_in(settings, "plugindir");
    const std::string folders =
        own_folders.empty() ? required.release().plugin_folder.string() : own_folders;
    const fs::path plugstack = plugstack_of(conf, settings);
    const auto listed = slurmconf::spank_plugins_in(plugstack, slurmconf::read_lines);
    std::vector<fs::path> plugins;
    std::ranges::copy(required.plugins(), std::back_inserter(plugins));
    for (const std::string& plugin : required.spank_plugins())
        if (listed.contains(plugin))
            plugins.push_back(listed.at(plugin));
        else
            findings.add({Severity::fault,
                          fmt::format("{} does not load {}", plugstack.string(), plugin),
                          render_again});

    const fs::path stock = in_plugin_folders(folders, "select_cons_tres.so");
    const std::string installed = slurm::release_of_plugin(
        stock.empty() ? required.release().plugin_folder / "select_cons_tres.so" : stock);
    for (const fs::path& plugin : plugins) {
        const fs::path file = in_plugin_folders(folders, plugin);
        if (!file.empty())
            check_back(file, findings);
        try {
            if (file.empty())
                findings.add(
                    {Severity::fault,
                     fmt::format("Slurm cannot find {} in PluginDir={}", plugin.string(), folders),
                     fmt::format("install Mortise's plugins, or {}", render_again)});
            else if (const std::string built = slurm::release_of_plugin(file); built != installed)
                findings.add(
                    {Severity::fault,
                     fmt::format("{} was built for Slurm {}, but this host has {}", file.string(),
                                 built, installed),
                     "build and install Mortise for this Slurm before any daemon restarts"});
        } catch (const Error& failure) {
            findings.add({Severity::fault,
                          fmt::format("{} is damaged: {}", file.string(), failure.what()),
                          "install Mortise's plugins again"});
        }
    }
}

bool has_plugin_folders(const ConfLine& settings) {
    const std::string folders = value_in(settings, "plugindir");
    return std::ranges::all_of(split(folders, ":"),
                               [](std::string_view folder) { return fs::is_directory(folder); });
}

} // namespace mortise::cli
