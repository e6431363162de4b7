#include "status/node_status.hpp"

#include "site/gpu_parts.hpp"
#include "util/strings.hpp"

namespace mortise::status {
namespace {

/// Of "(IDX:0,2)", or of "(3/8,0/8)", which goes on from the `counted` of earlier entries.
std::vector<unsigned> indices_in(std::string_view details, unsigned& counted) {
    details = details.substr(0, details.find(')'));
    if (details.starts_with("IDX:"))
        return numbers_in(details.substr(4));
    std::vector<unsigned> indices;
    if (details.find('/') != std::string_view::npos)
        for (const std::string_view share : split(details, ",")) {
            if (!share.starts_with("0/"))
                indices.push_back(counted);
            ++counted;
        }
    return indices;
}

void add_entry(std::string_view entry, GresInUse& held, unsigned& counted) {
    const std::size_t bracket = entry.ends_with(')') ? entry.rfind('(') : std::string_view::npos;
    const auto fields = split(entry.substr(0, bracket), ":");
    if (fields.empty())
        return;
    const bool has_type = fields.size() > 2 && fields[1] != "(null)";
    const Gres gres{std::string(fields[0]), std::string(has_type ? fields[1] : ""),
                    parse_gres_count(fields.back()).value_or(1)};
    if (gres.count > 0)
        held.counts.push_back(gres);
    const bool is_shard = gres.name == shard_gres;
    const DeviceKind* kind = is_shard ? gpu_kind : find_device_kind(gres.name);
    if (kind == nullptr || bracket == std::string_view::npos)
        return;
    for (const unsigned index : indices_in(entry.substr(bracket + 1), counted)) {
        held.devices.push_back({kind, index});
        if (is_shard)
            held.sharded.push_back({kind->name, gres.type});
    }
}

} // namespace

GresInUse parse_gres_in_use(std::string_view text) {
    GresInUse held;
    unsigned counted = 0;
    for (const std::string_view entry : split_outside_brackets(text, ","))
        add_entry(entry, held, counted);
    return held;
}

} // namespace mortise::status
