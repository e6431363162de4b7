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

std::string with_component(std::string images, unsigned component, const std::string& image) {
    while (std::ranges::count(images, '\t') < component)
        images += '\t';
    return images + image;
}

std::string image_of_component(std::string_view images,
                               const std::function<unsigned()>& component) {
    if (images.find('\t') != std::string_view::npos)
        for (unsigned left = component(); left > 0 && !images.empty(); --left)
            images.remove_prefix(std::min(images.find('\t'), images.size() - 1) + 1);
    return std::string(images.substr(0, images.find('\t')));
}

Error missing_image(const ImageRequest& request, std::string_view option) {
    return Error("image {}: No such file: correct its name, or add {} for the job that builds it",
                 quote(request.label), option);
}

// "key value;" for each item.
std::string encode(const ImageRequest& request) {
    std::string text = fmt::format("label {};digest {};", as_item(request.label), request.digest);
    if (request.needs_dependency)
        text += "missing;";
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
        else if (key == "missing")
            request.needs_dependency = true;
        else if (key == "loaded")
            request.loaded_on.push_back(first);
        else if (key == "spare")
            request.spare.push_back({first, parse_count(rest).value_or(0)});
        else
            request.targets.push_back({vendor_named(key), {first, rest}});
    }
    return request;
}

std::uint64_t now_in_milliseconds() {
    using namespace std::chrono;
    return static_cast<std::uint64_t>(
        duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count());
}

} // namespace mortise
