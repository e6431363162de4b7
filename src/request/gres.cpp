#include "request/gres.hpp"

#include "util/arithmetic.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise {
namespace {

constexpr std::size_t most_in_request = 64;

/// Slurm lets a count end in a binary multiplier: "4K".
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

} // namespace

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
    if (!gres.is_device())
        return printable(gres.name);
    return gres.name == "gpu" ? "GPU" : "FPGA";
}

std::vector<Device> devices_named(const Hardware& hardware, std::string_view name) {
    std::vector<Device> devices;
    const auto add = [&](const auto& list) {
        for (const auto& device : list)
            devices.push_back({device.type, device.socket});
    };
    if (name == "gpu")
        add(hardware.gpus);
    if (name == "fpga")
        add(hardware.fpgas);
    return devices;
}

std::string describe(const Gres& gres) {
    const std::string type = gres.type.empty() ? "" : printable(gres.type) + " ";
    return counted(gres.count, type + noun_for(gres));
}

std::vector<unsigned> devices_by_socket(const Hardware& hardware, const Gres& wanted) {
    std::vector<unsigned> counts(hardware.sockets);
    for (const Device& device : devices_named(hardware, wanted.name))
        if (wanted.accepts_type(device.type))
            ++counts[device.socket];
    return counts;
}

} // namespace mortise
