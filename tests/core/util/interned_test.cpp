#include "util/interned.hpp"

#include <gtest/gtest.h>

namespace mortise {
namespace {

TEST(Interner, KeepsOneCopyOfEqualValuesWithOtherKindsBetween) {
    Interner<std::string> sharer;
    const auto first = sharer.intern(1, "a");
    sharer.intern(2, "b");
    EXPECT_EQ(&*sharer.intern(1, "a"), &*first);
}

TEST(Interner, KeepsUnequalValuesOfOneKindApart) {
    Interner<std::string> sharer;
    const auto first = sharer.intern(1, "a");
    EXPECT_EQ(*sharer.intern(1, "b"), "b");
    EXPECT_EQ(*first, "a");
}

} // namespace
} // namespace mortise
