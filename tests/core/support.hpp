#pragma once

#include "util/error.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>

namespace mortise {

using testing::HasSubstr;

/// A test with a folder of its own.
class InFolder : public testing::Test {
protected:
    InFolder() {
        std::string name = std::filesystem::temp_directory_path() / "mortise-test.XXXXXX";
        if (mkdtemp(name.data()) == nullptr)
            throw Error("cannot make {}", name);
        root = name;
    }
    void TearDown() override { std::filesystem::remove_all(root); }

    std::filesystem::path root;
};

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
