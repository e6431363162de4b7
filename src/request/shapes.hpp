// A site's nodes folded into kinds, so that a decision costs the same for ten nodes or 10,000.
#pragma once

#include "request/request.hpp"

#include <set>
#include <unordered_map>

namespace mortise {

/// Nodes that no request can tell apart, except by name.
struct Shape {
    Hardware hardware;
    std::vector<std::string> properties;
    std::vector<bool> in_queue; ///< by position in the site
    std::optional<Keep> keep;   ///< empty too if it has no device
    Share share = Share::cores;
    std::uint64_t nodes = 0;
    std::string hosts; ///< as ranges
    bool near = false; ///< in some queue

    [[nodiscard]] Keep kept_for_device() const { return keep.value_or(Keep{0, 0}); }
};

/// A shape in one of a job's queues.
struct Candidate {
    const Shape* shape = nullptr;
    std::uint64_t nodes = 0; ///< those that the job's -w, -x, -C and -B leave
    std::uint64_t named = 0; ///< those of them that it must have
    bool essential = false;  ///< the job must be able to use it
};

struct Candidates {
    std::vector<Candidate> shapes;
    std::uint64_t named_nodes = 0; ///< by -w
};

/// The nodes that they leave open to the job.
std::uint64_t nodes_in(const std::vector<Candidate>& candidates);

class ShapeIndex {
public:
    explicit ShapeIndex(Site site);

    /// The queues in a comma list; the default one if it is empty. Null for one not in the site.
    [[nodiscard]] std::vector<const Queue*> queues(std::string_view names) const;

    /// Throws if the request names a node that it cannot have.
    [[nodiscard]] Candidates candidates(const Request& request) const;

    /// Whether every node of the queues `inner` is in one of the queues `outer`.
    [[nodiscard]] bool within(std::string_view inner, std::string_view outer) const;

    [[nodiscard]] const Shape* shape_of(const std::string& node) const;
    [[nodiscard]] const std::vector<Shape>& shapes() const { return shapes_; }
    [[nodiscard]] const std::set<std::string>& properties() const { return properties_; }
    [[nodiscard]] const Site& site() const { return site_; }

private:
    [[nodiscard]] bool belongs(const Shape& shape, const std::vector<const Queue*>& queues) const;

    Site site_;
    std::vector<Shape> shapes_;
    std::unordered_map<std::string, std::size_t> shape_of_node_;
    std::set<std::string> properties_;
};

} // namespace mortise
