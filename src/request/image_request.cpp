#include "request/image_request.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise {
namespace {

constexpr std::size_t longest_request = 32768;

std::string as_item(std::string_view text) {
    std::string item = printable(text);
    std::ranges::replace(item, ';', '?');
    return item;
}

} // namespace

std::optional<bool> fits(const ImageTarget& target, const Fpga& card) {
    if (target.vendor != card.vendor)
        return false;
    if (!target.shell.interface_id.empty() && !card.shell.interface_id.empty())
        return target.shell.interface_id == card.shell.interface_id;
    if (!target.shell.platform.empty() && !card.shell.platform.empty())
        return target.shell.platform == card.shell.platform;
    return std::nullopt;
}

// "key value;" for each item.
std::string encode(const ImageRequest& request) {
    std::string text = fmt::format("label {};digest {};", as_item(request.label), request.digest);
    for (const ImageTarget& target : request.targets)
        text += fmt::format("{} {} {};", name_of(target.vendor), target.shell.interface_id,
                            as_item(target.shell.platform));
    for (const std::string& node : request.loaded_on)
        text += fmt::format("loaded {};", node);
    for (const SpareNode& node : request.spare)
        text += fmt::format("spare {} {};", node.name, node.last_used);
    return text;
}

ImageRequest decode_image_request(std::string_view text) {
    if (text.size() > longest_request)
        throw Error("--fpga-image came with more than the limit of {} bytes", longest_request);
    const auto halves = [](std::string_view line) {
        const auto blank = std::min(line.find(' '), line.size());
        return std::pair(printable(line.substr(0, blank)),
                         printable(line.substr(std::min(blank + 1, line.size()))));
    };
    ImageRequest request;
    for (const std::string_view line : split(text, ";")) {
        const auto [key, value] = halves(line);
        const auto [first, rest] = halves(value);
        if (key == "label")
            request.label = value;
        else if (key == "digest")
            request.digest = first;
        else if (key == "loaded")
            request.loaded_on.push_back(first);
        else if (key == "spare")
            request.spare.push_back({first, parse_count(rest).value_or(0)});
        else
            request.targets.push_back({key == "amd" ? Vendor::amd : Vendor::intel, {first, rest}});
    }
    return request;
}

std::uint64_t now_in_milliseconds() {
    using namespace std::chrono;
    return static_cast<std::uint64_t>(
        duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count());
}

} // namespace mortise
