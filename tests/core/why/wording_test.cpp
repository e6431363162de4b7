#include "support.hpp"
#include "why/wording.hpp"

namespace mortise::why {
namespace {

Time local(int year, int month, int day, int hour) {
    std::tm parts{};
    parts.tm_year = year - 1900;
    parts.tm_mon = month - 1;
    parts.tm_mday = day;
    parts.tm_hour = hour;
    parts.tm_isdst = -1;
    return std::mktime(&parts);
}

TEST(ClockText, KeepsTheHourOfATimeJustAcrossNewYear) {
    const Time eve = local(2026, 12, 31, 22);
    EXPECT_THAT(clock_text(local(2026, 12, 31, 23), eve), testing::StartsWith("23:00 "));
    EXPECT_THAT(clock_text(local(2027, 1, 1, 1), eve), testing::StartsWith("1 Jan 01:00 "));
    EXPECT_THAT(clock_text(eve, local(2027, 1, 1, 1)), testing::StartsWith("31 Dec 22:00 "));
    EXPECT_EQ(clock_text(local(2027, 12, 31, 22), eve), "31 Dec 2027");
}

} // namespace
} // namespace mortise::why
