// The subcommands of mortise, apart from the parsing of their options.
#pragma once

#include "hardware/machine.hpp"

namespace mortise::cli {

struct ClusterOptions {
    std::filesystem::path site;       ///< empty for this machine
    std::filesystem::path slurm_conf; ///< of a real cluster to rehearse; empty for none
    std::filesystem::path state;      ///< empty for the usual place
};

struct ReplayOptions {
    std::filesystem::path history; ///< empty to ask slurmdbd
    std::string since;
    std::vector<std::filesystem::path> sites;
    std::filesystem::path slurm_conf;
    std::filesystem::path page; ///< empty for none
    bool json = false;
};

void simulate_command(const ReplayOptions& options);
void advise_command(const ReplayOptions& options);

void discover_command(Source source, const std::filesystem::path& site_file, bool json);

int run_command(const ClusterOptions& options, std::vector<std::string> command);
void up_command(const ClusterOptions& options);
void env_command(const ClusterOptions& options);
void down_command(const ClusterOptions& options);

void nodes_command(bool json);
void why_command(const std::string& job, bool json);

/// Port 0 is any that is free. `hosts` are the names that a proxy may give for it.
void web_command(unsigned port, const std::vector<std::string>& hosts);

void cards_command(bool json);
/// An empty `job` is the one that this runs in.
void job_cards_command(std::string job, bool json);
void fault_command(const std::string& node, unsigned index, const std::string& fault);

void inspect_command(const std::string& file, const std::filesystem::path& site_file, bool json);
void add_command(const std::string& name, const std::string& file);
void list_command(bool json);
void remove_command(const std::string& name, const std::string& shell);

} // namespace mortise::cli
