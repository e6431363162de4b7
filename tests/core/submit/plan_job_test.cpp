#include "site/site_file.hpp"
#include "submit/plan_job.hpp"
#include "submit/update_guard.hpp"
#include "support.hpp"

namespace mortise {
namespace {

/// Each queue has a node "…a" with one shell, and a node "…b" with another.
const ShapeIndex& three_queues() {
    static const ShapeIndex index = [] {
        std::string text;
        for (const char letter : {'a', 'b'})
            text += fmt::format("[[nodes]]\nnames = 'plain{0},block{0},kept{0}'\nsockets = 2\n"
                                "cores_per_socket = 4\nmemory = '8G'\n"
                                "fpgas = {{ type = 'pac', socket = 0, interface_id = '{1}' }}\n",
                                letter, std::string(32, letter));
        for (const auto& [name, keys] :
             {std::pair("plain", ""), {"block", "share = 'blocks'"}, {"kept", "keep = {}"}})
            text += fmt::format("[[queues]]\nname = '{0}'\nnodes = '{0}a,{0}b'\n{1}\n", name, keys);
        return ShapeIndex(parse_site(text, "site.toml"));
    }();
    return index;
}

Request with_image(const char* queue) {
    return {.queues = queue,
            .gres_per_node = {{"fpga"}},
            .image = ImageRequest{.targets = {{Vendor::intel, {std::string(32, 'a')}}}}};
}

std::string planned(const Request& request) {
    return describe(plan_job(three_queues(), request, {}, {}));
}

TEST(PlanJob, EachQueueHasItsPolicy) {
    EXPECT_EQ(planned({.queues = "plain", .cpus_per_task = 5}), "");
    EXPECT_EQ(planned({.queues = "block", .cpus_per_task = 5}),
              "give it 2 blocks on each of 1 node, with 8GiB");
    EXPECT_EQ(planned({.queues = "block", .whole_nodes = "--exclusive"}), "give it whole nodes");
    EXPECT_EQ(
        planned({.queues = "kept", .cpus_per_task = 5}),
        "start it only where it leaves idle devices what is kept for them, with 1GiB for each CPU");
    EXPECT_THAT(error_of([] { planned({.queues = "plain", .blocks = 1}); }),
                HasSubstr("drop --blocks"));
}

TEST(PlanJob, AnImageKeepsAJobOffTheWrongShellInEveryQueue) {
    for (const std::string queue : {"plain", "block", "kept"}) {
        const Plan plan = plan_job(three_queues(), with_image(queue.c_str()), {}, {});
        EXPECT_THAT(plan.excluded_nodes, HasSubstr(queue + "b"));
        EXPECT_THAT(plan.able, testing::ElementsAre(three_queues().shape_of(queue + "a")));
    }
    EXPECT_EQ(planned(with_image("plain")), "keep it off plainb");
}

TEST(PlanJob, CpusWithoutTasksCannotTakeWhatIsKept) {
    EXPECT_THAT(error_of([] { planned({.queues = "kept", .max_nodes = 1, .bare_cpus = 8}); }),
                HasSubstr("at most 7 CPUs"));
    EXPECT_NO_THROW(planned({.queues = "kept", .max_nodes = 1, .bare_cpus = 7}));
}

TEST(UpdateGuard, SeesEveryQueueOfAJob) {
    const auto refusal = [](const char* queues, const Update& update) {
        return error_of([&] { check_update(three_queues(), queues, update); });
    };
    for (const char* queues : {"kept", "plain,kept", "kept,plain", "foreign,kept"})
        EXPECT_THAT(refusal(queues, {RequestEdit{}.set(&Request::tasks, 2)}),
                    HasSubstr("beside kept cores"))
            << queues;
    EXPECT_EQ(refusal("plain,foreign", {RequestEdit{}.set(&Request::tasks, 2)}), "no error");
    EXPECT_EQ(refusal("plain,kept", {RequestEdit{}.set(&Request::queues, "kept")}), "no error");
    EXPECT_THAT(refusal("plain,foreign", {RequestEdit{}.set(&Request::queues, "kept")}),
                HasSubstr("was not laid out"));
}

} // namespace
} // namespace mortise
