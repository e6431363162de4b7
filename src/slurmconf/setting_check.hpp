// Whether a cluster's settings let Mortise keep the promises of a site.
#pragma once

#include "slurmconf/required_settings.hpp"
#include "slurmconf/setting_table.hpp"

#include <set>

namespace mortise::slurmconf {

class SettingCheck {
public:
    SettingCheck(const RequiredSettings& required, Findings& findings)
        : required_(&required), findings_(&findings) {}

    /// `lines` are those of `slurm_conf`. The other files are read from beside it.
    void of_files(const std::filesystem::path& slurm_conf, const std::vector<ConfLine>& lines);
    /// What the files have shown already is not found again.
    void of_lines(const std::vector<ConfLine>& lines);

private:
    /// The cluster, a partition or a node, with the features that it has.
    struct Subject {
        Scope scope;
        std::string name;
        unsigned features;
    };

    void refuse(const Subject& subject, const Setting& setting, const Limit& limit);
    void apply_limits(const Subject& subject, const ConfLine& line);
    void name_unknown(Scope scope, const ConfLine& line);
    void check_preemption(const std::vector<ConfLine>& partitions, const ConfLine& settings);
    void check_lua(const std::filesystem::path& script);
    void check_node(const std::string& node, const ConfLine& line);
    void check_partition(const ConfLine& line);

    const RequiredSettings* required_;
    Findings* findings_;
    std::set<std::tuple<std::string, std::string, std::string>> found_;
};

} // namespace mortise::slurmconf
