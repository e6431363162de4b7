// A job's output, hidden while the job runs and then put in its place at once.
#pragma once

#include "os/posix.hpp"
#include "pbs/core/output.hpp"

namespace mortise::pbs::commands {

class Spool {
public:
    /// Takes up what an earlier run of the job left. Throws if there is nowhere to write.
    Spool(const pbs::Job& job, pbs::Stream stream, const pbs::Server& server);

    [[nodiscard]] int number() const { return file_.number(); }
    /// Adds a line of our own, if there is room for it.
    void remark(std::string_view text) const;
    /// To its path, or failing that to the folder of submission or to the home folder.
    void deliver(bool has_ended_well) const;

private:
    void move_to(const std::filesystem::path& target) const;

    Descriptor file_;
    bool is_removed_ = false;
    std::filesystem::path hidden_; ///< empty if it is written in its place
    std::vector<std::filesystem::path> targets_;
};

/// Both streams of a job, which may be joined.
class Spools {
public:
    Spools(const pbs::Job& job, const pbs::Server& server);

    [[nodiscard]] const Spool& output() const { return spools_.back(); }
    [[nodiscard]] const Spool& error() const { return spools_.front(); }
    /// Tools wait for the output file and then read both, so that one comes last.
    void deliver(bool has_ended_well) const;

private:
    std::vector<Spool> spools_;
};

} // namespace mortise::pbs::commands
