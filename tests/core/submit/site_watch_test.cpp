#include "os/posix.hpp"
#include "submit/site_watch.hpp"
#include "support.hpp"

#include <sys/stat.h>

#include <fstream>

namespace mortise {
namespace {

using namespace std::chrono_literals;

class WatchedSite : public InFolder {
protected:
    void save(const std::string& text) {
        write_file(file, text);
        std::filesystem::last_write_time(file, saved += 1s);
    }
    static std::string named(const std::string& name) {
        return "name = '" + name +
               "'\n[[nodes]]\nnames = 'n'\nsockets = 1\ncores_per_socket = 1\nmemory = '1G'\n";
    }
    [[nodiscard]] SiteWatch watch_with(std::chrono::milliseconds patience) const {
        return {[path = file] { return path; }, [count = failures](const char*) { ++*count; },
                patience};
    }

    std::filesystem::path file = root / "site.toml";
    std::filesystem::file_time_type saved = std::filesystem::file_time_type::clock::now() - 1h;
    std::shared_ptr<std::atomic<int>> failures = std::make_shared<std::atomic<int>>();
};

TEST_F(WatchedSite, IsFollowedAndOutlivesABadEdit) {
    SiteWatch watch = watch_with(60s);
    EXPECT_THAT(error_of([&] { watch.current(); }), HasSubstr("mends " + file.string()));
    save(named("one"));
    EXPECT_EQ(watch.current()->site().name, "one");
    save("sockets = [");
    EXPECT_EQ(watch.current()->site().name, "one");
    EXPECT_EQ(watch.current()->site().name, "one");
    EXPECT_EQ(*failures, 2);
    save(named("two"));
    EXPECT_EQ(watch.current()->site().name, "two");
}

TEST_F(WatchedSite, ThatHangsStopsNobodyAndIsReadOnceItAnswers) {
    save(named("one"));
    SiteWatch watch = watch_with(20ms);
    const auto has_name = [&](const char* name) {
        return wait_until(
            [&] {
                std::string found;
                error_of([&] { found = watch.current()->site().name; });
                return found == name;
            },
            60s);
    };
    ASSERT_TRUE(has_name("one"));
    ASSERT_EQ(mkfifo((root / "pipe").c_str(), 0600), 0); // opening it waits for a writer
    std::filesystem::rename(root / "pipe", file);
    for (int call = 0; call < 3; ++call)
        EXPECT_EQ(watch.current()->site().name, "one");
    std::ofstream(file) << named("two");
    EXPECT_TRUE(has_name("two"));
}

} // namespace
} // namespace mortise
