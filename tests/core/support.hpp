#pragma once

#include "site/error.hpp"

#include <gmock/gmock.h>

#include <functional>

namespace mortise {

using testing::HasSubstr;

/// The text of the Error that `action` throws.
inline std::string error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

} // namespace mortise
