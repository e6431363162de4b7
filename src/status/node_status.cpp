#include "status/node_status.hpp"

#include "util/strings.hpp"

namespace mortise::status {
namespace {

void add_entry(std::string_view entry, GresInUse& held) {
    constexpr std::string_view indices_mark = "(IDX:";
    const std::size_t indices = entry.find(indices_mark);
    const auto fields = split(entry.substr(0, std::min(indices, entry.find("(CNT:"))), ":");
    if (fields.empty())
        return;
    const bool has_type = fields.size() > 2 && fields[1] != "(null)";
    const Gres gres{std::string(fields[0]), std::string(has_type ? fields[1] : ""),
                    parse_count(fields.back()).value_or(0)};
    if (gres.count > 0)
        held.counts.push_back(gres);
    if (const DeviceKind* kind = find_device_kind(gres.name);
        kind != nullptr && indices != std::string_view::npos) {
        const std::string_view list = entry.substr(indices + indices_mark.size());
        for (const unsigned index : numbers_in(list.substr(0, list.find(')'))))
            held.devices.push_back({kind, index});
    }
}

} // namespace

GresInUse parse_gres_in_use(std::string_view text) {
    GresInUse held;
    std::size_t start = 0;
    bool in_brackets = false;
    for (std::size_t at = 0; at <= text.size(); ++at)
        if (at == text.size() || (text[at] == ',' && !in_brackets)) {
            add_entry(text.substr(start, at - start), held);
            start = at + 1;
        } else if (text[at] == '(' || text[at] == ')') {
            in_brackets = text[at] == '(';
        }
    return held;
}

} // namespace mortise::status
