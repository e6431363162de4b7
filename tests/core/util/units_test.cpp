#include "support.hpp"
#include "util/units.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {

using namespace std::chrono_literals;

TEST(Sizes, EverySpellingOfOneSize) {
    for (const char* text : {"64GiB", "64G", "64 GB", "64gb", " 64 gib ", "65536M", "0.0625T"})
        EXPECT_EQ(parse_size(text), 65536U) << text;
}

TEST(Sizes, AmbiguousOrAbsurdOnesAreRefused) {
    EXPECT_THAT(error_of([] { parse_size("65536"); }), HasSubstr("has no unit"));
    for (const char* text : {"", "G", "1,5G", "-1G", "1.2.3G", "64 Gbit", "64G 2M", "1e3G", "nanG"})
        EXPECT_THAT(error_of([&] { parse_size(text); }), HasSubstr("is not a size")) << text;
    for (const char* text : {"0G", "1K", "99999999999999999999999T"})
        EXPECT_THAT(error_of([&] { parse_size(text); }), HasSubstr("out of range")) << text;
}

RC_GTEST_PROP(Sizes, SurviveFormatting, ()) {
    const auto size = *rc::gen::inRange<Mebibytes>(1, 1024) << *rc::gen::element(0U, 10U, 20U);
    RC_ASSERT(parse_size(format_size(size)) == size);
}

TEST(Times, EverySpellingOfOneTime) {
    for (const char* text : {"90m", "90 min", "1h30m", "1 H 30 Minutes", "1.5h", "1:30:00", "5400s",
                             "0-01:30", "0-1:30:00"})
        EXPECT_EQ(parse_duration(text), 90min) << text;
    for (const char* text : {"2-00:00:00", "48:00:00", "2d", "2 days", "1-24"})
        EXPECT_EQ(parse_duration(text), 48h) << text;
}

TEST(Times, AmbiguousOrAbsurdOnesAreRefused) {
    EXPECT_THAT(error_of([] { parse_duration("90"); }), HasSubstr("has no unit"));
    EXPECT_THAT(error_of([] { parse_duration("6:00"); }), HasSubstr("hours and minutes, or"));
    for (const char* text : {"", "soon", "1:61:00", "1::00", "-1:00:00", "1:00-00", "1-2-3",
                             "1:00:00:00", "1h30", "1:00:00-"})
        EXPECT_THAT(error_of([&] { parse_duration(text); }), HasSubstr("is not a time")) << text;
    for (const char* text : {"0s", "366d"})
        EXPECT_THAT(error_of([&] { parse_duration(text); }), HasSubstr("out of range")) << text;
}

RC_GTEST_PROP(Times, SurviveFormatting, ()) {
    const std::chrono::seconds time(*rc::gen::inRange(1, 365 * 86400));
    RC_ASSERT(parse_duration(format_duration(time)).count() == time.count());
}

} // namespace mortise
