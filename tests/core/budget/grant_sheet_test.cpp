#include "budget/ledger/csv.hpp"
#include "budget/ledger/grant_sheet.hpp"
#include "budget_support.hpp"

namespace mortise::ledger {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(Amounts, AsPeopleWriteThem) {
    for (const auto& [text, plain] : Cases{{"1500", "1500"},
                                           {" +2.5 ", "2.5"},
                                           {"2,5", "2.5"},
                                           {"5.343", "5.343"},
                                           {"0,125", "0.125"},
                                           {"1 500", "1500"},
                                           {"1\u00a0500,25", "1500.25"},
                                           {"1,000,000", "1000000"},
                                           {"1.000.000", "1000000"},
                                           {"1,500.5", "1500.5"},
                                           {"1.500,5", "1500.5"},
                                           {"1'500", "1500"},
                                           {"1E+06", "1000000"},
                                           {".5", "0.5"}})
        EXPECT_EQ(format_amount(parse_amount(text)), plain) << text;
    for (const auto& [text, cause] : Cases{{"1,500", "write 1500 or 1.5000"},
                                           {"-5", "is negative"},
                                           {"(5)", "is negative"},
                                           {"0", "out of range"},
                                           {"1e12", "out of range"},
                                           {"1e-9", "out of range"},
                                           {"inf", "not an amount"},
                                           {"1,00,0", "not an amount"},
                                           {"10h", "not an amount"},
                                           {"", "not an amount"},
                                           {",,", "not an amount"},
                                           {"1 2", "not an amount"}})
        EXPECT_THAT(error_of([&, typed = text] { parse_amount(typed); }), HasSubstr(cause)) << text;
    EXPECT_THAT(error_of([] { parse_amount("1.500", true); }), HasSubstr("could be 1500"));
}

TEST(Periods, AsPeopleWriteThem) {
    const std::string quarter = "2027-01-01..2027-03-31";
    for (const auto& [text, plain] : Cases{{"2027Q1", quarter},
                                           {"q1 2027", quarter},
                                           {"2027-Q1", quarter},
                                           {"Jan 2027 to 2027-03", quarter},
                                           {"1.1.2027..31/03/2027", quarter},
                                           {"2028-02", "2028-02-01..2028-02-29"},
                                           {"2027", "2027-01-01..2027-12-31"},
                                           {"2027Q4..", "2027-10-01.."},
                                           {"3/31/2027", "2027-03-31"},
                                           {"31-Mar-2027", "2027-03-31"},
                                           {"March 31, 2027", "2027-03-31"},
                                           {"2027/03/04 00:00:00", "2027-03-04"},
                                           {"04.03.2027", "2027-03-04"}})
        EXPECT_EQ(format_period(parse_period(text)), plain) << text;
    for (const auto& [text, cause] : Cases{{"03/04/2027", "write 2027-04-03 or 2027-03-04"},
                                           {"2027-02-29", "not in the calendar"},
                                           {"2027Q5", "not a date"},
                                           {"Q1", "not a date"},
                                           {"31.3.27", "four digits"},
                                           {"46477", "not a date"},
                                           {"2027-13", "not in the calendar"},
                                           {"2027..2026", "swap the two"},
                                           {"soon", "not a date"}})
        EXPECT_THAT(error_of([&, typed = text] { parse_period(typed); }), HasSubstr(cause)) << text;
}

std::vector<Grant> without_lines(std::string_view text) {
    std::vector<Grant> grants = parse_grant_sheet(text);
    for (Grant& grant : grants)
        grant.line = 0;
    return grants;
}

TEST(GrantSheet, AsSpreadsheetsSaveIt) {
    const auto clean =
        without_lines("project,pool,amount,period,carry_over,note\n"
                      "astro,gpu,1500.5,2027Q1,yes,\"a, \"\"b\"\"\"\nbio,cpu,20,,,\n");
    ASSERT_EQ(clean.size(), 2U);
    EXPECT_EQ(clean[0], (Grant{{"astro", "gpu"},
                               {{parse_period("2027Q1"), true}, from_units(1500.5)},
                               "a, \"b\""}));
    for (const char* text :
         {"\ufeffGrants, spring;;;;;;\r\n;;;;;;\r\nProject;POOL;Amount "
          "(hours);From;Until;Carry-over;Note\r\n"
          "Astro;GPU;1.500,5;01.01.2027;31.03.2027;TRUE;\"a,\n\"\"b\"\"\"\r\n;;;"
          ";;;\r\n bio ;cpu;20;;;no;",
          "sep=\t\r\tnote\taccount\tpool\tamount\tquarter\tcarryover\tPI\r\t\"a, "
          "\"\"b\"\"\"\tastro\tgpu\t1500,5\tQ1 2027\tx\tsomebody\r\t\tbio\tcpu\t20"})
        EXPECT_EQ(without_lines(text), clean) << text;
}

TEST(GrantSheet, EachFaultHasItsLine) {
    const std::string head = "project,pool,amount\n";
    for (const auto& [text, cause] :
         Cases{{head + "a,cpu,1\n\nb,cpu,-1\nc,,1", "line 4: \"-1\" is negative"},
               {head + "a,cpu,x\nc,,1", "line 3: the pool is missing"},
               {head + "a,cpu,1,500", "\"500\" stands under no heading"},
               {head + "a,cpu,1\nb,cpu,\"2\nc,cpu,3\n", "line 3: a quote is never closed"},
               {"project,pool,amount,untill\na,cpu,1,2027", "did you mean \"until\""},
               {"project,pool,amount,note\na,cpu,1,caf\xe9", "CSV UTF-8"},
               {"project,pool,amount,period,until\na,cpu,1,2027,2028", "give one or the other"},
               {std::string("p\0r\0", 4), "UTF-16"},
               {"a,cpu,1", "no row has the headings"},
               {head, "has 0 rows"}})
        EXPECT_THAT(error_of([&, sheet = text] { parse_grant_sheet(sheet); }), HasSubstr(cause));
}

TEST(GrantSheet, AColumnThatMightBeATermIsReadOrRefusedByName) {
    const auto sheet = [](const std::string& heading, const std::string& cell) {
        return fmt::format("project,pool,amount,{}\na,cpu,1,{}", heading, cell);
    };
    for (const char* date : {"31.03.2027", "3/31/2027", "31-Mar-2027"})
        EXPECT_EQ(parse_grant_sheet(sheet("Valid until", date)).at(0).allowance.terms.period.last,
                  on("2027-03-31"));
    EXPECT_THAT(
        parse_grant_sheet(sheet("Quarter,Rollover,Shared", "2027Q1,Y,ja")).at(0).allowance.terms,
        testing::FieldsAre(parse_period("2027Q1"), true, true));
    for (const char* cell : {"31.03.27", "3/31/27", "31-Mar-27"})
        EXPECT_THAT(error_of([&] { parse_grant_sheet(sheet("Valid until", cell)); }),
                    HasSubstr(cell));
    for (const char* cell :
         {"31.03.27", "3/31/27", "31-Mar-27", "Mar '27", "FY27", "Y", "TRUE", "x"})
        EXPECT_THAT(error_of([&] { parse_grant_sheet(sheet("Frist", cell)); }),
                    HasSubstr("column \"Frist\""))
            << cell;
    EXPECT_THAT(error_of([&] { parse_grant_sheet(sheet("Expires on", "46477")); }),
                HasSubstr("column \"Expires on\""));
    EXPECT_THAT(error_of([] { parse_grant_sheet("project,pool,amount (thousands)\na,cpu,1"); }),
                HasSubstr("\"amount (thousands)\" may mean another unit"));
    for (const char* cell : {"Dr May", "1", "12.5", "call 7"})
        EXPECT_EQ(parse_grant_sheet(sheet("Remark", cell)).size(), 1U) << cell;
}

TEST(Csv, QuotesHoldSeparatorsQuotesAndLines) {
    const auto rows = parse_csv("a; \"b;\"\"c\"\"\r\nd\" ;5\" disk\r;;\n\ne;", ';');
    ASSERT_EQ(rows.size(), 2U);
    EXPECT_THAT(rows[0],
                testing::FieldsAre(2, testing::ElementsAre("a", "b;\"c\"\nd", "5\" disk"), false));
    EXPECT_THAT(rows[1], testing::FieldsAre(5, testing::ElementsAre("e", ""), false));
}

TEST(Csv, NamesNeverBecomeFormulas) {
    for (const auto& [text, cell] : Cases{{"astro", "astro"},
                                          {"=1+1", "'=1+1"},
                                          {" @x", "' @x"},
                                          {"-2", "'-2"},
                                          {"\t+1", "?+1"},
                                          {"a;=1", "\"a;=1\""},
                                          {"=\"a\",b", "\"'=\"\"a\"\",b\""}})
        EXPECT_EQ(csv_text(text), cell);
}

} // namespace
} // namespace mortise::ledger
