#include "os/bounded_worker.hpp"
#include "os/posix.hpp"
#include "support.hpp"

namespace mortise {
namespace {

using namespace std::chrono_literals;

TEST(BoundedWorker, HandsBackResultsAndErrors) {
    BoundedWorker worker(60s);
    EXPECT_EQ(worker.run([] { return 7; }), 7);
    EXPECT_EQ(error_of([&] { worker.run([]() -> int { throw Error("no disk"); }); }), "no disk");
}

TEST(BoundedWorker, TakesNoWorkWhileOneHangsAndThenRecovers) {
    BoundedWorker worker(20ms);
    std::promise<int> disk;
    EXPECT_FALSE(worker.run([answer = disk.get_future().share()] { return answer.get(); }));
    const auto runs = std::make_shared<std::atomic<int>>();
    for (int call = 0; call < 100; ++call)
        EXPECT_FALSE(worker.run([runs] { return ++*runs; }));
    disk.set_value(1);
    EXPECT_TRUE(wait_until([&] { return worker.run([] { return true; }).has_value(); }, 60s));
    EXPECT_EQ(*runs, 0);
}

} // namespace
} // namespace mortise
