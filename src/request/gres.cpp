#include "request/gres.hpp"

#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise {
namespace {

constexpr std::size_t most_in_request = 64;

} // namespace

std::optional<std::uint64_t> parse_gres_count(std::string_view text) {
    const auto end = std::min(text.find_first_not_of("0123456789"), text.size());
    const auto number = parse_count(text.substr(0, end));
    const std::string suffix = lower_case(text.substr(end));
    if (!number || suffix.empty())
        return number;
    const auto power = std::string_view("kmgtp").find(suffix.front());
    if (power == std::string_view::npos || (suffix.size() > 1 && suffix.substr(1) != "ib"))
        return std::nullopt;
    return times(*number, 1ULL << (10 * (power + 1)));
}

std::vector<Gres> parse_gres(std::string_view text) {
    std::vector<Gres> list;
    for (const std::string_view item : split(text, ",")) {
        auto fields = split(item, ":=/");
        if (!fields.empty() && fields.front() == "cpu")
            continue; // repeats --cpus-per-task
        Gres gres;
        if (const auto count = fields.size() > 2 ? parse_gres_count(fields.back()) : std::nullopt) {
            gres.count = *count;
            fields.pop_back();
        }
        if (fields.size() < 2 || fields.size() > 3 || fields.front() != "gres")
            throw Error("{} is not a resource request: write it like --gres=gpu:TYPE:COUNT",
                        quote(item));
        gres.name = fields[1];
        gres.type = fields.size() == 3 ? fields[2] : "";
        // As in Slurm, the last of equal requests wins.
        std::erase_if(list, [&](const Gres& earlier) { return earlier.is_like(gres); });
        if (gres.count > 0)
            list.push_back(gres);
        if (list.size() > most_in_request)
            throw Error("the request names more resources than the limit of {}", most_in_request);
    }
    return list;
}

std::string format_gres(const std::vector<Gres>& list, std::string_view prefix) {
    std::string text;
    for (const Gres& gres : list)
        text += fmt::format("{}{}{}{}{}:{}", text.empty() ? "" : ",", prefix, gres.name,
                            gres.type.empty() ? "" : ":", gres.type, gres.count);
    return text;
}

std::uint64_t devices_in(const std::vector<Gres>& list, std::string_view name) {
    std::uint64_t typed = 0;
    std::uint64_t untyped = 0;
    for (const Gres& gres : list)
        if (gres.name == name)
            (gres.type.empty() ? untyped : typed) += std::min(gres.count, absurd_count);
    return std::max(typed, untyped);
}

std::string noun_for(const Gres& gres) {
    const DeviceKind* kind = find_device_kind(gres.name);
    return kind != nullptr ? kind->noun : printable(gres.name);
}

std::string describe(const Gres& gres) {
    const std::string type = gres.type.empty() ? "" : printable(gres.type) + " ";
    return counted(gres.count, type + noun_for(gres));
}

unsigned devices_in_block(const Hardware& hardware, const Block& block, const Gres& wanted) {
    unsigned count = 0;
    for_each_device(hardware, [&](const Device& device) {
        count += block.has(device) && wanted.accepts(device) ? 1U : 0U;
    });
    return count;
}

std::vector<unsigned> devices_by_block(const Hardware& hardware, const Gres& wanted) {
    std::vector<unsigned> counts;
    for (const Block& block : blocks_of(hardware))
        counts.push_back(devices_in_block(hardware, block, wanted));
    return counts;
}

unsigned devices_in_node(const Hardware& hardware, const Gres& wanted) {
    unsigned count = 0;
    for_each_device(hardware,
                    [&](const Device& device) { count += wanted.accepts(device) ? 1U : 0U; });
    return count;
}

} // namespace mortise
