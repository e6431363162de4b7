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
                    parse_count(fields.back()).value_or(0)};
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
    std::size_t start = 0;
    unsigned counted = 0;
    bool in_brackets = false;
    for (std::size_t at = 0; at <= text.size(); ++at)
        if (at == text.size() || (text[at] == ',' && !in_brackets)) {
            add_entry(text.substr(start, at - start), held, counted);
            start = at + 1;
        } else if (text[at] == '(' || text[at] == ')') {
            in_brackets = text[at] == '(';
        }
    return held;
}

} // namespace mortise::status
