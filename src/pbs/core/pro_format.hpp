// What qstat and pbsnodes print in PBS Pro's dialect.
#pragma once

#include "pbs/core/job_format.hpp"
#include "pbs/core/node_format.hpp"

namespace mortise::pbs {

/// F for a finished job and X for a finished member, and B for an array that has begun.
char pro_state(const Job& job);

Report pro_report_on(const Job& job, const Server& server, const Environment& listed);

struct ProLayout {
    bool is_long = false; ///< the table of -a
    bool is_wide = false;
    bool with_estimate = false;
    WideLayout below;
};

std::string pro_heading(const Server& server, const ProLayout& layout);
std::string pro_row(const Job& job, const Server& server, const ProLayout& layout);

Report pro_report_on(const Node& node);

struct NodeTable {
    bool with_jobs = false;
    bool cuts = true; ///< a value to its column's width
};

std::string node_heading(const NodeTable& table);
std::string node_row(const Node& node, const NodeTable& table);

} // namespace mortise::pbs
