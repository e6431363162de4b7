#include "site/pbs_reader.hpp"

#include "util/strings.hpp"

namespace mortise {

PbsSettings read_pbs_settings(const Field& table) {
    constexpr std::array<std::string_view, 2> dialects{"torque", "pro"};
    const Section entry(table, {"dialect", "spread_ncpus", "resources"});
    PbsSettings settings;
    if (const auto dialect = entry.find("dialect"))
        settings.is_pro = dialect->choice(dialects) == 1;
    if (const auto spreads = entry.find("spread_ncpus"))
        settings.spread_ncpus = spreads->flag();
    for (const Field& resource : entry.entries("resources")) {
        const auto kind = lower_case(resource.text()) == "licence"
                              ? ResourceKind::license
                              : static_cast<ResourceKind>(resource.choice(resource_kind_names));
        if (!settings.resources.emplace(lower_case(resource.key_as_word()), kind).second)
            resource.fail("repeats a resource in another letter case: keep one");
    }
    return settings;
}

} // namespace mortise
