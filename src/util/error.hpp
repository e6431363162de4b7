#pragma once

#include <fmt/ranges.h>

#include <stdexcept>
#include <utility>

namespace mortise {

/// A failure whose text is ready for a person: it names the value and the remedy.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

} // namespace mortise
