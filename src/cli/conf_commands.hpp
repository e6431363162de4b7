// The subcommands that bring Mortise to an existing cluster.
#pragma once

#include "hardware/machine.hpp"
#include "slurmconf/render.hpp"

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
    std::filesystem::path destination; ///< of the files, if `slurm_conf` is a draft
    bool remove = false;
    bool json = false;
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
int render_data_command(const RenderOptions& options);
int check_command(const CheckOptions& options);

slurmconf::Places places_for(const RenderOptions& options);
void print_findings(std::FILE* stream, const slurmconf::Findings& findings);

} // namespace mortise::cli
