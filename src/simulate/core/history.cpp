#include "simulate/core/history.hpp"

#include "os/text_file.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::simulate {

std::vector<PastJob> parse_history(std::string_view text, const std::string& name) {
    refuse_binary(text, name);
    text = without_byte_order_mark(text);
    try {
        auto jobs = parse_swf(text);
        return jobs ? std::move(*jobs) : parse_sacct(text);
    } catch (const Error& fault) {
        throw Error("{}: {}", name, fault.what());
    }
}

} // namespace mortise::simulate
