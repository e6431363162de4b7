#include "pbs/core/server.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/words.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

constexpr std::uint64_t highest_number = 0x7fffffff;

std::pair<std::string_view, std::string_view> queue_and_server(std::string_view destination) {
    const auto at = std::min(destination.find('@'), destination.size());
    return {destination.substr(0, at), destination.substr(std::min(at + 1, destination.size()))};
}

/// A server may be written with its domain or its port.
bool names_server(std::string_view text, std::string_view server) {
    const std::string spelling = lower_case(text);
    return !server.empty() && spelling.starts_with(lower_case(server)) &&
           (text.size() == server.size() || text[server.size()] == '.' ||
            text[server.size()] == ':');
}

} // namespace

std::string JobId::text() const {
    if (index)
        return fmt::format("{}[{}]", number, *index);
    return fmt::format("{}{}", number, is_array ? "[]" : "");
}

std::string JobId::slurm_text() const {
    return index ? fmt::format("{}_{}", number, *index) : std::to_string(number);
}

JobId Server::parse_id(std::string_view text) const {
    const auto [local, at_server] = queue_and_server(text);
    const std::string_view head = local.substr(0, local.find('.'));
    const std::string_view digits = head.substr(0, head.find_first_of("[_"));
    std::string_view index = head.substr(digits.size());
    const bool is_array = !index.empty();
    const bool is_closed = !index.starts_with('[') || index.ends_with(']');
    if (is_array && is_closed)
        index = index.substr(1, index.size() - (index.starts_with('[') ? 2 : 1));
    const auto number = parse_count(digits);
    const auto member = parse_count(index);
    if (!number || !is_closed || (!index.empty() && !member))
        throw MalformedId(Code::failed, "illegally formed job identifier: {}", printable(text));

    const auto is_ours = [&](std::string_view server) {
        return server.empty() || names_server(server, name_) ||
               std::ranges::any_of(queues_, [&](const Queue& queue) {
                   return names_server(server, queue_and_server(queue.pbs_name).second);
               });
    };
    if (*number == 0 || *number > highest_number || member > highest_number ||
        !is_ours(at_server) || !is_ours(local.substr(std::min(head.size() + 1, local.size()))))
        throw Failure(Code::unknown_job);
    return {static_cast<std::uint32_t>(*number), is_array,
            member ? std::optional(static_cast<std::uint32_t>(*member)) : std::nullopt};
}

std::vector<const Queue*> Server::queues_at(std::string_view destination) const {
    const auto [wanted, server] = queue_and_server(destination);
    const bool is_here = server.empty() || names_server(server, name_);
    std::vector<const Queue*> found;
    Words known;
    for (const Queue& queue : queues_) {
        const auto [alias, alias_server] = queue_and_server(queue.pbs_name);
        const bool by_name = is_here && (wanted.empty() || wanted == queue.name);
        const bool by_alias =
            !alias.empty() && (wanted.empty() || wanted == alias) &&
            (alias_server.empty() ? is_here
                                  : names_server(server.empty() ? name_ : server, alias_server));
        if (by_name || by_alias)
            found.push_back(&queue);
        known.push_back(queue.name);
        if (!alias.empty())
            known.push_back(queue.pbs_name);
    }
    if (found.empty())
        throw Failure(Code::unknown_queue, "there is no {}{}", quote(destination),
                      known.empty() ? "" : "; did you mean " + nearest(destination, known) + "?");
    return found;
}

bool looks_like_id(std::string_view text) {
    const std::string_view number = text.substr(0, text.find_first_of(".[@_"));
    return !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos;
}

} // namespace mortise::pbs
