#include "daemon/plugin_server.hpp"

#include "daemon/controller_socket.hpp"

#include <spdlog/spdlog.h>

namespace mortise::mortised {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_silent = 64;

} // namespace

PluginServer::PluginServer(const std::filesystem::path& socket, budget::Balances& balances,
                           std::function<bool()> leads)
    : balances_(&balances), leads_(std::move(leads)), listener_(listen_for_controller(socket)),
      thread_([this](const std::stop_token& stop) {
          while (!stop.stop_requested())
              try {
                  serve_next();
              } catch (const std::exception& failure) {
                  spdlog::error("a question of slurmctld's plugin failed: {}", failure.what());
              }
      }) {}

/// It waits for no one connection, so that an idle one delays no other.
void PluginServer::serve_next() {
    std::vector<const Descriptor*> watched;
    watched.reserve(silent_.size() + 1);
    for (const Descriptor& connection : silent_)
        watched.push_back(&connection);
    watched.push_back(&listener_);
    const Descriptor* ready = wait_for_input(watched, 200ms);
    if (ready == &listener_) {
        if (silent_.size() == most_silent)
            silent_.erase(silent_.begin());
        silent_.push_back(accept_from(listener_));
    } else if (ready != nullptr) {
        const auto place = silent_.begin() + (ready - silent_.data());
        Descriptor connection = std::move(*place);
        silent_.erase(place);
        if (answer(connection))
            silent_.push_back(std::move(connection));
    }
}

bool PluginServer::answer(const Descriptor& connection) {
    const std::string question = receive_message(connection);
    return !question.empty() && leads_() &&
           send_message(connection, encode(balances_->decide(budget::decode_question(question),
                                                             std::chrono::steady_clock::now())));
}

} // namespace mortise::mortised
