// The subcommands that bring Mortise to an existing cluster.
#pragma once

#include "hardware/machine.hpp"
#include "slurmconf/findings.hpp"

#include <cstdio>

namespace mortise::cli {

struct ImportOptions {
    std::filesystem::path slurm_conf; ///< empty for the cluster's
    std::filesystem::path gres_conf;  ///< empty for the one beside it, if there is one
    std::filesystem::path torque;
    std::vector<std::filesystem::path> pbs;
    bool live = false;
};

struct RenderOptions {
    std::filesystem::path site;
    std::filesystem::path slurm_conf; ///< empty for the cluster's
    std::filesystem::path out = ".";
    bool remove = false;
};

struct CheckOptions {
    std::filesystem::path site; ///< empty for the one in force
    std::string node;           ///< empty for the one with this host's name, if there is one
    Source source;
    bool json = false;
};

void import_command(const ImportOptions& options);
/// Without `logs`, it reads the one that slurm.conf names. "-" is the standard input.
void dry_run_command(const std::vector<std::string>& logs, bool json);
/// These return the exit status.
int render_command(const RenderOptions& options);
int check_command(const CheckOptions& options);

void print_findings(std::FILE* stream, const slurmconf::Findings& findings);

} // namespace mortise::cli
