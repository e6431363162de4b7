#include "policy/shared.hpp"

#include <gtest/gtest.h>

namespace mortise {
namespace {

TEST(Sharer, KeepsOneCopyOfEqualValuesWithOtherKindsBetween) {
    Sharer<std::string> sharer;
    const auto first = sharer.share(1, "a");
    sharer.share(2, "b");
    EXPECT_EQ(&*sharer.share(1, "a"), &*first);
}

TEST(Sharer, KeepsUnequalValuesOfOneKindApart) {
    Sharer<std::string> sharer;
    const auto first = sharer.share(1, "a");
    EXPECT_EQ(*sharer.share(1, "b"), "b");
    EXPECT_EQ(*first, "a");
}

} // namespace
} // namespace mortise
