#include "support.hpp"
#include "util/hostlist.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {

using testing::ElementsAre;

TEST(Hosts, RangesKeepTheirPaddingAndOrder) {
    EXPECT_THAT(expand_hosts("n[08-10,2], gpu1;a"),
                ElementsAre("n08", "n09", "n10", "n2", "gpu1", "a"));
    EXPECT_THAT(expand_hosts("n[9-10]"), ElementsAre("n9", "n10"));
    EXPECT_THAT(expand_hosts("r[1-2]n[1, 3]x"), ElementsAre("r1n1x", "r1n3x", "r2n1x", "r2n3x"));
}

TEST(Hosts, NeighboursBecomeRanges) {
    EXPECT_EQ(compress_hosts({"n09", "n10", "n12", "login", "gpu1"}), "n[09-10,12],login,gpu1");
}

TEST(Hosts, BadRangesNameTheirFault) {
    EXPECT_THAT(error_of([] { expand_hosts("n[5-1]"); }), HasSubstr("\"5-1\" in \"n[5-1]\""));
    EXPECT_THAT(error_of([] { expand_hosts("n[]"); }), HasSubstr("empty brackets"));
    for (const char* text : {"n[1-2", "n]", "a=b", "n\xc3\xa9"})
        EXPECT_THAT(error_of([&] { expand_hosts(text); }), HasSubstr("not a host name")) << text;
}

TEST(Hosts, TooManyAreRefusedBeforeTheyAreMade) {
    for (const char* text :
         {"n[0-18446744073709551615]", "a[1-9999]b[1-9999]", "a[1-60000],b[1-60000]"})
        EXPECT_THAT(error_of([&] { expand_hosts(text); }), HasSubstr("limit of 65536")) << text;
}

RC_GTEST_PROP(Hosts, SurviveCompression, ()) {
    const auto name = rc::gen::nonEmpty(rc::gen::resize(
        3, rc::gen::container<std::string>(rc::gen::element('n', '0', '1', '2', '9'))));
    const auto hosts = *rc::gen::container<std::vector<std::string>>(name);
    RC_ASSERT(expand_hosts(compress_hosts(hosts)) == hosts);
}

} // namespace mortise
