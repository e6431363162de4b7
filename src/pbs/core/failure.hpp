// TORQUE's errors, whose numbers are its commands' exit codes.
#pragma once

#include "util/error.hpp"

namespace mortise::pbs {

/// From `finished` on, they are the server's, modulo 256.
enum class Code {
    failed = 1,
    usage = 2,
    clash = 4,
    finished = 35, ///< PBS Pro's alone
    unknown_job = 153,
    not_permitted = 159,
    system = 164,
    unknown_signal = 167,
    bad_value = 168,
    running = 169,
    wrong_state = 170,
    unknown_queue = 172,
    queue_disabled = 175,
    unsupported = 183,
    unknown_resource = 189,
    over_limit = 190,
    not_rerunnable = 192,
    queue_full = 200,
    bad_account = 203,
    bad_dependency = 208,
    unknown_node = 216,
    user_limit = 228,
};

/// TORQUE's own words, which scripts look for; empty for a client's error.
std::string_view text_of(Code code);

class Failure : public Error {
public:
    template <typename... Args>
    Failure(Code code, fmt::format_string<Args...> format, Args&&... args)
        : Error(format, std::forward<Args>(args)...), code_(code) {}
    explicit Failure(Code code) : Failure(code, "") {}

    [[nodiscard]] Code code() const { return code_; }
    [[nodiscard]] bool is_the_servers() const { return code_ >= Code::finished; }
    /// "Unknown queue MSG=...", or in PBS Pro "Unknown queue: ...".
    [[nodiscard]] std::string message(bool is_pro = false) const;
    [[nodiscard]] int exit_code(bool is_pro) const;

private:
    Code code_;
};

class MalformedId : public Failure {
public:
    using Failure::Failure;
};

/// The server did not answer, and may or may not have done what was asked.
class NoAnswer : public Failure {
public:
    using Failure::Failure;
};

} // namespace mortise::pbs
