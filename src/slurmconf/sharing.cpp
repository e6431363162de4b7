#include "slurmconf/sharing.hpp"

#include "util/strings.hpp"

#include <algorithm>

namespace mortise::slurmconf {

Selector selector_of(const ConfLine& settings, bool shares_nodes_by_default) {
    const std::string type = lower_case(value_in(settings, "selecttype"));
    if (type.empty())
        return shares_nodes_by_default ? Selector::cons_tres : Selector::linear;
    if (type.ends_with("cons_tres"))
        return Selector::cons_tres;
    if (type.ends_with("cons_res"))
        return Selector::cons_res;
    // select/cray_aries lies over another.
    return mentions(settings, "selecttypeparameters", "other_cons_") ? Selector::cons_res
                                                                     : Selector::linear;
}

bool is_yes(std::string_view text) {
    return is_among("yes up true 1", lower_case(text));
}

bool gives_whole_nodes(const ConfLine& partition) {
    const std::string unit = lower_case(value_in(partition, "exclusive"));
    if (!unit.empty() && unit != "user") // from Slurm 26.05, where it has the last word
        return unit == "node" || unit == "topo";
    const Setting* sharing = find_either(partition, "oversubscribe", "shared");
    return sharing != nullptr && lower_case(sharing->value) == "exclusive";
}

bool is_for_maintenance(const ConfLine& partition) {
    const auto is_for_staff = [&](const char* key) {
        const std::string names = lower_case(value_in(partition, key));
        return !names.empty() && names != "all" &&
               (is_yes(value_in(partition, "hidden")) ||
                std::ranges::all_of(split(names, ","), [](std::string_view name) {
                    return name == "root" || name == "wheel" ||
                           name.find("admin") != std::string_view::npos;
                }));
    };
    const std::string state = lower_case(value_in(partition, "state"));
    return is_yes(value_in(partition, "rootonly")) || (!state.empty() && state != "up") ||
           is_for_staff("allowgroups") || is_for_staff("allowaccounts");
}

} // namespace mortise::slurmconf
