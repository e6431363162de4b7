// Values in TORQUE's spellings, and users' text on its way through Slurm.
#include "pbs/core/job_script.hpp"
#include "pbs/core/report.hpp"
#include "pbs/core/values.hpp"
#include "pbs/core/variables.hpp"
#include "pbs_support.hpp"
#include "util/strings.hpp"

#include <pugixml.hpp>

namespace mortise::pbs {
namespace {

using namespace std::chrono_literals;

std::time_t noon_on(int year, int month, int day) {
    std::tm date{};
    date.tm_hour = 12;
    date.tm_mday = day;
    date.tm_mon = month - 1;
    date.tm_year = year - 1900;
    date.tm_isdst = -1;
    return std::mktime(&date);
}

} // namespace

TEST(PbsValues, Sizes) {
    EXPECT_EQ(parse_bytes("100"), 100U);
    EXPECT_EQ(parse_bytes("954MB"), 954U << 20U);
    EXPECT_EQ(parse_bytes("2G"), 2ULL << 30U);
    EXPECT_EQ(parse_bytes("4kw"), 32768U);
    for (const char* bad : {"", "gb", "1.5gb", "-1", "4 gb", "4xb", "5eb", "99999999999999999999"})
        EXPECT_THAT(failure_of([&] { parse_bytes(bad); }), StartsWith("168: ")) << bad;
}

TEST(PbsValues, Times) {
    EXPECT_EQ(parse_time("600"), 10min);
    EXPECT_EQ(parse_time("10:00"), 10min);
    EXPECT_EQ(parse_time("1:00:90:00"), 25h + 30min);
    EXPECT_EQ(parse_time("59.2"), 1min);
    for (const char* bad : {"", "1h", "1::00", ":30", "1-00:00:00", "1:1:1:1:1"})
        EXPECT_THAT(failure_of([&] { parse_time(bad); }), HasSubstr("is not a time")) << bad;
    EXPECT_THAT(failure_of([] { parse_time("99999999999999999999:00"); }), HasSubstr("ten years"));
}

RC_GTEST_PROP(PbsValues, SurviveBeingPrinted, ()) {
    const auto bytes = *rc::gen::inRange<std::uint64_t>(0, 1 << 20) << *rc::gen::inRange(0U, 40U);
    const std::chrono::seconds time(*rc::gen::inRange(0, 100'000'000));
    RC_ASSERT(parse_bytes(format_bytes(bytes)) == bytes);
    RC_ASSERT(parse_time(format_time(time)).count() == time.count());
}

TEST(PbsValues, ADateIsTheNextSuchMoment) {
    const std::time_t now = noon_on(2026, 12, 31);
    EXPECT_EQ(parse_date("1230.15", now), now + 1815);
    EXPECT_EQ(parse_date("1100", now), noon_on(2027, 1, 1) - 3600);
    EXPECT_EQ(parse_date("051200", now), noon_on(2027, 1, 5));
    EXPECT_EQ(parse_date("02291200", now), noon_on(2028, 2, 29));
    EXPECT_EQ(parse_date("202001011200", now), noon_on(2020, 1, 1));
    for (const char* bad : {"930", "2460", "12:30", "202702291200", "1230.5"})
        EXPECT_THAT(failure_of([&] { parse_date(bad, now); }), HasSubstr("not a date")) << bad;
}

TEST(PbsValues, Ranges) {
    const IndexRanges ranges = parse_ranges("1, 10,50-100:2,7-7%5");
    EXPECT_EQ(ranges.indices, "1,10,50-100:2,7");
    EXPECT_EQ(ranges.running_at_once, 5U);
    for (const char* bad : {"", "%2", "5-1", "1-", "a", "1-9:0", "1%0", "1-4000001"})
        EXPECT_THAT(failure_of([&] { parse_ranges(bad); }), StartsWith("168: ")) << bad;
}

RC_GTEST_PROP(PbsText, WordsSurviveQuoting, ()) {
    const auto words = *rc::gen::container<Words>(awkward_text());
    RC_ASSERT(split_words(shell_words(words)) == words);
}

RC_GTEST_PROP(PbsText, AttributesSurviveAJobsCommandAndComment, ()) {
    const Attributes first{{attribute::name, *awkward_text()}, {attribute::join, *awkward_text()}};
    const Attributes later{{attribute::name, *awkward_text() + "#PBS: a=b"}};
    const std::string comment =
        amend_comment(amend_comment("from a plugin", later), {{attribute::exit_status, "3"}});
    const Attributes expected{{attribute::name, later.get(attribute::name)},
                              {attribute::join, first.get(attribute::join)},
                              {attribute::exit_status, "3"}};
    RC_ASSERT(read_attributes(format_command(first), comment) == expected);
    RC_ASSERT(comment_of_others(comment) == "from a plugin");
}

RC_GTEST_PROP(PbsText, AnEnvelopeGivesBackWhatWentIn, ()) {
    const JobScript job_script{{{"A", *awkward_text()}},
                               {{"A", *awkward_text()}, {"BASH_FUNC_f%%", *awkward_text()}},
                               *awkward_text()};
    RC_ASSERT(unseal(seal(job_script, "exec true")) == job_script);
}

RC_GTEST_PROP(PbsText, XmlHoldsAnyValue, ()) {
    const std::string value = "<a>&]]>" + *awkward_text() + "z";
    Report report{"1.head", {}};
    report.add("Resource_List.nodes", value);
    const std::string text = format_xml("Job", "Job_Id", report);
    pugi::xml_document document;
    // The text may hold half a letter, which XML cannot.
    RC_PRE(value.find_first_of("\xc3\xa9") == std::string::npos);
    RC_ASSERT(static_cast<bool>(document.load_string(text.c_str())));
    RC_ASSERT(document.child("Job").child("Resource_List").child_value("nodes") == value);
}

TEST(PbsText, ListedVariables) {
    Warnings warnings;
    const Environment expected{{"A", "x,y"}, {"B", "own"}, {"C", "1=2,3"}, {"D", ""}};
    EXPECT_EQ(listed_variables(R"(A='x,y', B,C=1=2\,3,D,)", {{"B", "own"}}, warnings), expected);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("-v D is not set")));
    EXPECT_THAT(failure_of([&] { listed_variables("A=1,2", {}, warnings); }),
                HasSubstr("value with commas"));
}

TEST(PbsText, ANestedJobInheritsNoDevices) {
    const Environment own{{"PATH", "/bin"}, {"PBS_JOBID", "1"}, {"CUDA_VISIBLE_DEVICES", "0"}};
    EXPECT_EQ(exported_variables(own), (Environment{{"PATH", "/bin"}}));
}

} // namespace mortise::pbs
