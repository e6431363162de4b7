// What every PBS command needs: the controller, the site if there is one, and ways to complain.
#pragma once

#include "pbs/core/arguments.hpp"
#include "pbs/core/failure.hpp"
#include "pbs/core/job.hpp"
#include "slurm/client/controller.hpp"

#include <functional>

namespace mortise::pbs::commands {

class Context {
public:
    Context();

    [[nodiscard]] const slurm::Controller& controller() const { return controller_; }
    [[nodiscard]] const pbs::Server& server() const { return server_; }
    /// Without a site file, it has no queues.
    [[nodiscard]] const Site& site() const { return site_; }

    /// The site file's queues, or else Slurm's, that a destination stands for. The default is
    /// first.
    std::vector<Queue> queues_at(std::string_view destination);
    /// As pbs::requests_for, with Slurm's own nodes for a queue that the site file lacks.
    [[nodiscard]] std::vector<Request> requests_for(const pbs::Resources& as_written,
                                                    const Queue& queue) const;

    /// As pbs::select_for_ncpus, for the queue's largest node.
    void select_for_ncpus(pbs::Attributes& attributes, const Queue& queue) const;

    /// The records of a job. Empty if it is unknown.
    [[nodiscard]] static std::vector<pbs::Job> find(const pbs::JobId& id);

    /// How long a job may take over SIGTERM, and still leave time to deliver its output.
    [[nodiscard]] std::chrono::seconds longest_kill_delay() const;
    /// Throws if it is longer than that.
    void check_kill_delay(std::string_view option, std::string_view seconds) const;

    /// For -b: returns when the controller answers, or when the time is up.
    void await_server(std::string_view seconds) const;

private:
    slurm::Controller controller_;
    Site site_;
    std::vector<Queue> queues_;
    pbs::Server server_;
};

/// Whether errors take PBS Pro's words and numbers. A Context sets it by its site.
bool& speaks_pro();

/// "qsub: TEXT" on stderr.
void complain(std::string_view text);
void warn(const pbs::Warnings& warnings);

/// Tells of each operand's failure and goes on. Returns the exit code of the first.
int for_each_operand(const pbs::Words& operands,
                     const std::function<void(const std::string&)>& action);

/// Throws if one of these options was given.
void refuse_options(const pbs::Arguments& arguments, std::string_view letters,
                    std::string_view reason);

/// Throws if -F names any other format.
bool wants_json(const pbs::Arguments& arguments);

/// As the shell spells it, through any symbolic link.
std::filesystem::path current_folder();

/// Takes the hosts off the paths of -o and -e.
void localize_output(pbs::Attributes& attributes, const pbs::Server& server,
                     pbs::Warnings& warnings);

} // namespace mortise::pbs::commands
