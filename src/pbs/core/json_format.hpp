// Reports as PBS Pro's -F json has them, a piece at a time, so that a long list needs no memory.
#pragma once

#include "pbs/core/report.hpp"

namespace mortise::pbs {

class JsonList {
public:
    /// `group` is "Jobs", "Queue", "Server" or "nodes". A list of nothing leaves it out.
    JsonList(std::string group, std::string server)
        : group_(std::move(group)), server_(std::move(server)) {}

    std::string next(const Report& report);
    [[nodiscard]] std::string end() const;

private:
    [[nodiscard]] std::string head() const;

    std::string group_;
    std::string server_;
    bool has_begun_ = false;
};

} // namespace mortise::pbs
