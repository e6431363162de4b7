#include "daemon/hold_server.hpp"

#include "slurm/controller.hpp"
#include "system/local_socket.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

namespace mortise::mortised {
namespace {

using namespace std::chrono_literals;

Descriptor listen_for_controller(const std::filesystem::path& socket) {
    Descriptor listener = listen_on(socket);
    checked(
        lchown(socket.c_str(), slurm::Controller().configuration().user, static_cast<gid_t>(-1)),
        "give " + socket.string() + " to SlurmUser, as whom mortised should run");
    return listener;
}

} // namespace

HoldServer::HoldServer(const std::filesystem::path& socket, budget::Treasury& treasury)
    : treasury_(&treasury), listener_(listen_for_controller(socket)),
      thread_([this](const std::stop_token& stop) {
          while (!stop.stop_requested())
              try {
                  if (wait_for_input({&listener_}, 200ms) != nullptr)
                      answer(accept_from(listener_));
              } catch (const std::exception& failure) {
                  spdlog::error("a request for a hold failed: {}", failure.what());
              }
      }) {}

void HoldServer::answer(const Descriptor& connection) {
    if (!connection || wait_for_input({&connection}, 50ms) == nullptr)
        return;
    const std::string question = receive_message(connection);
    if (question.empty())
        return;
    const budget::Verdict verdict =
        treasury_->decide(budget::decode_question(question), std::chrono::steady_clock::now());
    if (!send_message(connection, encode(verdict)))
        treasury_->withdraw(verdict.token);
}

} // namespace mortise::mortised
