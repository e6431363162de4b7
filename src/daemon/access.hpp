// Who may see and change which books. slurmdbd says.
#pragma once

#include "slurm/client/accounting.hpp"

#include <functional>
#include <mutex>

namespace mortise::mortised {

struct Caller : slurm::Member {
    uid_t uid = 0;
    std::string name;

    /// Throws unless the caller is an operator or an administrator.
    void must_be_operator() const;
    /// The same, but a coordinator of the project may too.
    void must_coordinate(const std::string& project) const;
};

class Access {
public:
    /// While slurmdbd is down, a caller keeps the rights that it last reported.
    Caller identify(uid_t uid);

private:
    std::mutex mutex_;
    std::map<uid_t, slurm::Member> last_known_;
};

/// The projects that a caller may name. To others, the rest do not seem to exist.
class Projects {
public:
    /// An operator may name those `in_ledger`, and else those that `of_cluster` gets of slurmdbd.
    Projects(const Caller& caller, std::set<std::string> in_ledger,
             std::function<ledger::Parents()> of_cluster);

    /// In Slurm's spelling. Throws, with the nearest name, if it is none of them.
    std::string find(std::string_view name);

private:
    std::set<std::string> known_;
    std::function<ledger::Parents()> of_cluster_;
    bool is_operator_;
    bool has_all_;
};

} // namespace mortise::mortised
