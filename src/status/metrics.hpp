// Prometheus's text format, and the metrics of a cluster's devices.
#pragma once

#include "status/cluster_state.hpp"

namespace mortise::status {

using Labels = std::vector<std::pair<const char*, std::string>>;

class Exposition {
public:
    /// Adds to the sample with those labels. A name that ends in "_total" is a counter.
    void add(const char* name, const char* help, const Labels& labels, double value);
    [[nodiscard]] std::string text() const;

private:
    struct Family {
        const char* help = nullptr;
        std::map<std::string, double> samples;
    };

    std::map<std::string, Family> families_;
};

void add_cluster_metrics(const ClusterState& cluster, Exposition& metrics);

} // namespace mortise::status
