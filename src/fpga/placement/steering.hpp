// Where a job with an FPGA image may run, and where it had best run.
#pragma once

#include "request/shapes.hpp"

#include <map>
#include <mutex>

namespace mortise {

/// The nodes of the job's queues that it must be kept off. Throws if that is all of them.
std::string nodes_with_wrong_shell(const ShapeIndex& index, const Request& request);

/// The shapes of which one node can run the whole job.
std::vector<const Shape*> shapes_that_hold(const ShapeIndex& index, const Request& request);

/// Chooses the nodes that a job should prefer. It remembers where it has sent images that have not
/// arrived yet, so that a queue of jobs with two images does not fight over one blank node.
/// Any thread may ask.
class Steering {
public:
    /// `able` are the shapes that can run the job: Slurm 22.05 rejects it for preferring another.
    std::vector<std::string> choose(const ShapeIndex& index, const Request& request,
                                    const std::vector<const Shape*>& able, std::uint64_t now);

private:
    struct Promise {
        std::string digest;
        std::uint64_t made = 0;
    };
    std::mutex mutex_;
    std::map<std::string, Promise> promises_; ///< by node
};

} // namespace mortise
