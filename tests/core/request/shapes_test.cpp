#include "request/shapes.hpp"
#include "site/site_file.hpp"
#include "support.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {
namespace {

ShapeIndex four_shapes() {
    std::string text;
    unsigned cores = 0;
    for (const char* names : {"n[1-3],m1", "xn[1-3]", "n4", "2"})
        text += fmt::format("[[nodes]]\nnames='{}'\nsockets=1\ncores_per_socket={}\nmemory='1G'\n",
                            names, ++cores);
    return ShapeIndex(parse_site(text, "site.toml"));
}

RC_GTEST_PROP(Shapes, AnExclusionCountsTheSameHoweverItIsSpelt, ()) {
    static const ShapeIndex index = four_shapes();
    std::vector<std::string> items{"n[1-3]", "n2", "n41", "xn4", "n[1,2,3]", "xn[1,2,4]"};
    for (const Shape& shape : index.shapes())
        items.push_back(shape.hosts);
    const std::string list =
        joined(*rc::gen::resize(
                   5, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(items))),
               ",");
    const std::set<std::string> excluded = distinct_hosts(list);
    for (const Candidate& candidate : index.candidates({.excluded_nodes = list}).shapes) {
        std::vector<std::string> open = expand_hosts(candidate.shape->hosts);
        std::erase_if(open, [&](const std::string& node) { return excluded.contains(node); });
        RC_ASSERT(candidate.nodes == open.size());
    }
}

TEST(Shapes, ANodeOfAnExcludedShapeCannotBeNamed) {
    const ShapeIndex index = four_shapes();
    EXPECT_THAT(error_of([&] {
                    (void)index.candidates({.required_nodes = "xn2", .excluded_nodes = "xn[1-3]"});
                }),
                HasSubstr("rules out"));
}

} // namespace
} // namespace mortise
