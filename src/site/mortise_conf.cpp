#include "site/mortise_conf.hpp"

#include "util/strings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mortise {
namespace {

constexpr std::string_view prefix = "#| ";

std::string header() {
    return fmt::format("{}, in format 1", render_signature);
}

} // namespace

std::string make_mortise_conf(std::string_view settings, std::string_view site_text) {
    std::string text = fmt::format("{}. Change the site file, and render again.\n{}\n"
                                   "# The site, as Mortise's plugins and commands read it:\n",
                                   header(), settings);
    for (const std::string_view line : split(site_text, "\n"))
        text += fmt::format("{}{}\n", prefix, line);
    return text;
}

bool is_mortise_conf(std::string_view text) {
    // Configuration managers put a banner of their own on top.
    return text.starts_with(header()) || text.find("\n" + header()) != std::string::npos;
}

std::string site_text_in(std::string_view mortise_conf) {
    std::string text;
    while (!mortise_conf.empty()) {
        const std::string_view line = mortise_conf.substr(0, mortise_conf.find('\n'));
        if (line.starts_with(prefix))
            text += line.substr(prefix.size());
        text += '\n';
        mortise_conf.remove_prefix(std::min(line.size() + 1, mortise_conf.size()));
    }
    return text;
}

} // namespace mortise
