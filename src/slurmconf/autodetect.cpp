#include "slurmconf/autodetect.hpp"

#include "util/strings.hpp"

namespace mortise::slurmconf {

AutoDetect::AutoDetect(const std::vector<ConfLine>& gres_conf, bool is_faked)
    : is_faked_(is_faked) {
    for (const ConfLine& line : gres_conf) {
        const std::string method = lower_case(value_in(line, "autodetect"));
        const bool lists_gpus = lower_case(value_in(line, "name")) == "gpu";
        const Setting* nodes = find_setting(line, "nodename");
        if (nodes == nullptr) {
            if (line.front().key == "autodetect") // Slurm ignores one that follows Name
                for_all_ = method;
            lists_gpus_of_all_ = lists_gpus_of_all_ || lists_gpus;
            continue;
        }
        for (const std::string& node : hosts_in(*nodes, nodes->value)) {
            if (!method.empty())
                by_node_[node] = method;
            if (lists_gpus)
                with_listed_gpus_.insert(node);
        }
    }
}

std::string AutoDetect::method_of(const std::string& node) const {
    const auto own = by_node_.find(node);
    const std::string& method = own != by_node_.end() ? own->second : for_all_;
    return method == "off" ? "" : method;
}

bool AutoDetect::orders_gpus_of(const std::string& node) const {
    // A dynamic node of Slurm 26.05 detects its GPUs unasked, if none is listed.
    return is_faked_ || !method_of(node).empty() ||
           (!lists_gpus_of_all_ && !with_listed_gpus_.contains(node));
}

AutoDetect read_autodetect(const std::filesystem::path& gres_conf) {
    return AutoDetect(read_conf_if_any(gres_conf),
                      std::filesystem::exists(gres_conf.parent_path() / "fake_gpus.conf"));
}

} // namespace mortise::slurmconf
