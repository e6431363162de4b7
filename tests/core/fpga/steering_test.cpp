#include "fpga/placement/steering.hpp"
#include "support.hpp"

namespace mortise {
namespace {

using testing::ElementsAre;

NodeGroup with_cards(std::vector<std::string> names, std::vector<Fpga> cards) {
    return {std::move(names), {.memory = 1024, .fpgas = std::move(cards)}};
}

ShapeIndex site() {
    const Fpga a10{.type = "a10", .shell = {"new"}};
    const Fpga s10{.type = "s10", .shell = {"other"}};
    return ShapeIndex(plain_site({with_cards({"p1", "p2"}, {a10}),
                                  with_cards({"old"}, {{.type = "a10", .shell = {"old"}}}),
                                  with_cards({"mixed"}, {a10, s10}), with_cards({"cpu"}, {})}));
}

Request job(const std::string& digest, const std::string& type = "") {
    return {.gres_per_node = {{"fpga", type}},
            .image = ImageRequest{.label = "fft",
                                  .digest = digest,
                                  .targets = {{Vendor::intel, {"new"}}},
                                  .spare = {{"p1", 5}, {"p2", 5}}}};
}

} // namespace

TEST(Images, AJobAvoidsNodesWhereAnyCardThatItCouldGetIsWrong) {
    EXPECT_EQ(nodes_with_wrong_shell(site(), job("a")), "old,mixed,cpu");
    EXPECT_EQ(nodes_with_wrong_shell(site(), job("a", "a10")), "old,cpu");
    Request request = job("a");
    request.required_nodes = "mixed";
    EXPECT_THAT(error_of([&] { nodes_with_wrong_shell(site(), request); }),
                HasSubstr("ask for --gres=fpga:a10:N"));
}

TEST(Images, ARequestSurvivesItsJourney) {
    ImageRequest request = *job("a").image;
    request.label = "my fft.gbs";
    request.loaded_on = {"p2"};
    request.targets.push_back({Vendor::amd, {.platform = "u280"}});
    EXPECT_EQ(decode_image_request(encode(request)), request);
}

TEST(Steering, WaitingJobsWithDifferentImagesGetDifferentBlankNodes) {
    const ShapeIndex index = site();
    Steering steering;
    std::vector<std::string> chosen;
    std::uint64_t now = 10;
    for (const char* digest : {"a", "b", "b", "a", "c"})
        chosen.push_back(
            steering.choose(index, job(digest), shapes_that_hold(index, job(digest)), ++now).at(0));
    EXPECT_THAT(chosen, ElementsAre("p1", "p2", "p2", "p1", "p2"));
}

TEST(Steering, OnlyNodesThatCanRunTheJobArePreferred) {
    const ShapeIndex index = site();
    Request request = job("a");
    request.image->loaded_on = {"old", "nowhere", "p1"};
    request.excluded_nodes = "p1";
    EXPECT_THAT(Steering().choose(index, request, shapes_that_hold(index, request), 10),
                ElementsAre("p2"));
}

} // namespace mortise
