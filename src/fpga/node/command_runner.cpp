#include "fpga/node/command_runner.hpp"

#include "fpga/node/card_failure.hpp"
#include "fpga/node/card_record.hpp"
#include "os/process.hpp"
#include "os/protection.hpp"
#include "util/strings.hpp"

#include <unistd.h>

#include <fstream>

namespace mortise::fpga {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds longest_health_check{10};

std::string end_of(const fs::path& file) {
    constexpr std::uintmax_t most = 16384;
    const std::uintmax_t size = fs::file_size(file);
    std::string text(std::min(size, most), '\0');
    std::ifstream(file)
        .seekg(static_cast<std::streamoff>(size - text.size()))
        .read(text.data(), static_cast<std::streamsize>(text.size()));
    return text;
}

void refuse_unprotected(const fs::path& file) try {
    require_protected(file);
} catch (const Error& error) {
    throw CardFailure("{}", error.what());
}

} // namespace

void stop_if(const Cancellation& is_cancelled) {
    if (is_cancelled && is_cancelled())
        throw Error("the job ended before its cards were ready");
}

std::string last_line_of(std::string_view output) {
    const auto lines = split(trim(output), "\r\n");
    return lines.empty() ? "it printed nothing" : printable(trim(lines.back()).substr(0, 200));
}

std::string CommandRunner::find(const std::vector<std::string>& names) const {
    for (const std::string& name : names)
        for (const std::string_view folder : split(settings_.tools, ":"))
            if (const fs::path program = fs::path(folder) / name;
                access(program.c_str(), X_OK) == 0) {
                if (settings_.root == "/") // an emulated node's are a part of Mortise
                    refuse_unprotected(program);
                return program;
            }
    throw CardFailure("this node has no {} in {}", fmt::join(names, " or "), settings_.tools);
}

CardCommand CommandRunner::resolve(const CardCommand& command, const Card& card,
                                   Placeholders more) const {
    more.merge(placeholders_of(settings_.root, card.fpga.type, card.fpga.pci, card.index));
    CardCommand words;
    for (const std::string& word : command) {
        const bool is_program = words.empty();
        words.push_back(is_program && !word.starts_with('/') ? find({word})
                                                             : filled_in(word, more));
        // An argument may be an interpreter's script.
        if (word.starts_with('/') && (is_program || fs::is_regular_file(word)))
            refuse_unprotected(word);
    }
    return words;
}

std::string CommandRunner::run(const Card& card, CardCommand command, Purpose purpose) const {
    const bool is_health = purpose == Purpose::health;
    const auto patience =
        is_health ? std::min(settings_.load_timeout, longest_health_check) : settings_.load_timeout;
    const std::string tool = fs::path(command.front()).filename();
    const fs::path log =
        CardSpool(settings_.spool, card.fpga.pci).file(is_health ? ".health" : ".out");
    const auto status = wait_for_child(
        spawn({std::move(command), {{"PATH", settings_.tools + ":/usr/bin:/bin"}}, log}), patience,
        is_cancelled_);
    std::string output = end_of(log);
    if (status == 0)
        return output;
    stop_if(is_cancelled_);
    CardFailure failure =
        status ? CardFailure("{} failed on card {} with status {}: {}", tool, card.fpga.pci,
                             *status, last_line_of(output))
               : CardFailure("{} hung on card {}, and was stopped after {} s: {}", tool,
                             card.fpga.pci, patience.count(), last_line_of(output));
    const bool could_run = status != 126 && status != 127;
    failure.may_be_the_image = purpose == Purpose::load && could_run;
    failure.hung = !status;
    throw CardFailure(std::move(failure));
}

} // namespace mortise::fpga
