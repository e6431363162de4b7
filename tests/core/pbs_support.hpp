#pragma once

#include "pbs/core/failure.hpp"
#include "pbs/core/options.hpp"
#include "support.hpp"

#include <rapidcheck/gtest.h>

namespace mortise::pbs {

using testing::ElementsAre;
using testing::StartsWith;

/// What qsub makes of a line of options.
inline Attributes attributes_from(std::string_view line) {
    Warnings warnings;
    return attributes_of(Arguments(split_words(line), qsub_letters).options, 0, warnings);
}

/// "CODE: TEXT" of the Failure that `action` throws.
inline std::string failure_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Failure& failure) {
        return fmt::format("{}: {}", static_cast<int>(failure.code()), failure.what());
    }
    return "no failure";
}

/// Rich in what means something to a shell or to a grammar.
inline rc::Gen<std::string> awkward_text() {
    return rc::gen::container<std::string>(
        rc::gen::elementOf(std::string("ab1 \t\n'\"\\$`!#,=:+%;*-\xc3\xa9")));
}

/// Some of `pieces`, in any order, with nothing between them.
inline rc::Gen<std::string> jumble_of(const Words& pieces) {
    return rc::gen::map(
        rc::gen::resize(12, rc::gen::container<Words>(rc::gen::elementOf(pieces))),
        [](const Words& chosen) { return fmt::format("{}", fmt::join(chosen, "")); });
}

} // namespace mortise::pbs
