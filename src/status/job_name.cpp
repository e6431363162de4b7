#include "status/job_name.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::status {

std::optional<JobName> JobName::parse(std::string_view text) try {
    const std::string_view bare = trim(text.substr(0, text.find('.')));
    const auto parts = split(bare, "_[]+");
    const auto id = parts.empty() || parts.size() > 2 ? std::nullopt : parse_count(parts.front());
    if (!id)
        return std::nullopt;
    JobName name;
    name.id_ = *id;
    if (parts.size() == 1 || parts.back() == "*")
        return name;
    if (bare.find('+') == std::string_view::npos)
        name.members_.emplace(parts.back());
    else if (name.component_ = parse_count(parts.back()); !name.component_)
        return std::nullopt;
    return name;
} catch (const Error&) {
    return std::nullopt;
}

bool JobName::names(const Job& job) const {
    if (component_)
        return job.het_job != 0 && job.het_job == id_ && job.het_offset == *component_;
    if (job.array == 0 || job.array != id_)
        return !members_ && job.id == id_;
    if (!members_ || job.index)
        return !members_ || members_->contains(*job.index);
    return members_->overlaps(ArrayIndices(job.members));
}

} // namespace mortise::status
