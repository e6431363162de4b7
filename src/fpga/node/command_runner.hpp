// Running a program on a card, as root: no shell, and always a deadline.
#pragma once

#include "hardware/cards.hpp"

#include <functional>

namespace mortise::fpga {

/// Asked again and again while anything waits. Empty for work that nobody can cancel.
using Cancellation = std::function<bool()>;

/// Throws if the job is over.
void stop_if(const Cancellation& is_cancelled);

enum class Purpose { load, care, health };

class CommandRunner {
public:
    /// `settings` has the node's name filled in.
    CommandRunner(FpgaSettings settings, Cancellation is_cancelled)
        : settings_(std::move(settings)), is_cancelled_(std::move(is_cancelled)) {}

    /// The first of the `names` that is installed. These two throw CardFailure.
    [[nodiscard]] std::string find(const std::vector<std::string>& names) const;
    /// One of the site's commands, with its placeholders filled in.
    [[nodiscard]] CardCommand resolve(const CardCommand& command, const Card& card,
                                      Placeholders more = {}) const;

    /// Returns the end of what it printed. Throws CardFailure unless it exits with 0 in time.
    // NOLINTNEXTLINE(modernize-use-nodiscard): most commands have nothing to report
    std::string run(const Card& card, CardCommand command, Purpose purpose) const;

private:
    FpgaSettings settings_;
    Cancellation is_cancelled_;
};

/// For a message.
std::string last_line_of(std::string_view output);

} // namespace mortise::fpga
