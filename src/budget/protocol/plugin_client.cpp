#include "budget/protocol/plugin_client.hpp"

#include "os/local_socket.hpp"

#include <fmt/format.h>

namespace mortise::budget {
namespace {

using namespace std::chrono_literals;

constexpr auto patience = 50ms;
constexpr unsigned timeouts_of_a_hang = 5;

} // namespace

std::optional<Verdict> PluginClient::ask(const std::filesystem::path& socket,
                                         const Question& question) {
    if (timeouts_in_a_row_ >= timeouts_of_a_hang && !is_closed_by_peer(unanswered_))
        return std::nullopt;
    Descriptor connection = connect_to(socket, Waiting::never);
    if (!connection || !send_message(connection, encode(question)))
        return std::nullopt;
    if (wait_for_input({&connection}, patience) == nullptr)
        refuse_further_messages(
            connection); // which tells the daemon to take back a late commitment
    const std::string answer = receive_message(connection);
    if (answer.empty()) {
        ++timeouts_in_a_row_;
        unanswered_ = std::move(connection);
        return std::nullopt;
    }
    timeouts_in_a_row_ = 0;
    return decode_verdict(answer);
}

Verdict verdict_without_daemon(const ShapeIndex& index, const PricedJob& priced) {
    for (const auto& [pool, amount] : MaxCost(index, priced).cost({}))
        if (index.site().find_pool(pool)->when_spent == WhenSpent::refuse)
            return {.message = fmt::format("the {} budget cannot be checked, as mortised does not "
                                           "answer: try again in a minute",
                                           pool)};
    return {.admitted = true, .commitment = "0"};
}

} // namespace mortise::budget
