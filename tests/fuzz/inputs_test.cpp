#include "os/text_file.hpp"
#include "targets.hpp"
#include "util/strings.hpp"

#include <gtest/gtest.h>

namespace mortise::fuzz {
namespace {

namespace fs = std::filesystem;

TEST(FuzzInputs, TheGoodAreAcceptedAndTheBadRefused) {
    unsigned tried = 0;
    for (const auto& target : fs::directory_iterator(MORTISE_SOURCE_FOLDER "/tests/fuzz/inputs"))
        for (const auto& entry : fs::directory_iterator(target)) {
            const fs::path& input = entry.path();
            EXPECT_EQ(is_accepted(target.path().filename().string(), read_file(input, 1U << 16U)),
                      input.filename().string().starts_with("good"))
                << input;
            ++tried;
        }
    EXPECT_GT(tried, 0U);
}

} // namespace
} // namespace mortise::fuzz
