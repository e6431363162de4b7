#include "util/strings.hpp"

#include <gtest/gtest.h>

namespace mortise {

TEST(Quotations, AreCutBetweenCharacters) {
    const std::string fits(80, 'a');
    EXPECT_EQ(quote(fits), '"' + fits + '"');
    EXPECT_EQ(quote(fits + "€"), '"' + fits + "...\"");
    EXPECT_EQ(quote(fits.substr(2) + "€"), '"' + fits.substr(2) + "...\"");
}

} // namespace mortise
