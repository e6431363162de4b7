// The names of jobs and queues, dependencies, and where output goes.
#include "os/text_file.hpp"
#include "pbs/core/dependencies.hpp"
#include "pbs/core/output.hpp"
#include "pbs_support.hpp"
#include "site/site_file.hpp"
#include "util/strings.hpp"

namespace mortise::pbs {
namespace {

constexpr const char* cloud_file = MORTISE_SOURCE_FOLDER "/examples/devcloud.toml";

class PbsServer : public testing::Test {
protected:
    static Job job(JobId id) {
        Job job;
        job.id = id;
        job.name = "t.sh";
        job.submit_folder = "/w";
        return job;
    }

    /// There are job 41, and array 42 with two members.
    [[nodiscard]] Dependencies dependencies(std::string_view text) const {
        return read_dependencies(text, server, [](const JobId& id) -> std::vector<Job> {
            if (id.number == 42)
                return {job({42, true, 0}), job({42, true, 1})};
            return id.number == 41 ? std::vector{job(id)} : std::vector<Job>{};
        });
    }

    Site site = load_site(cloud_file);
    Server server{site.name, site.queues};
};

std::string cloud_fault(std::string_view old_text, std::string_view new_text) {
    std::string text = read_file(cloud_file, 4096);
    text.replace(text.find(old_text), old_text.size(), new_text);
    return error_of([&] { parse_site(text, "cloud.toml"); });
}

} // namespace

TEST_F(PbsServer, IdsInEverySpelling) {
    for (const char* text :
         {"41", "41.head", "41.HEAD.example.org", "41.head@head", "41@v-qsvr-fpga"})
        EXPECT_EQ(server.parse_id(text).text(), "41") << text;
    EXPECT_EQ(server.parse_id("42[].head").text(), "42[]");
    EXPECT_EQ(server.parse_id("42_7").text(), "42[7]");
    for (const char* text : {"", "job", "42[7", "42[x]", "-1"})
        EXPECT_THROW(std::ignore = server.parse_id(text), MalformedId) << text;
    for (const char* text : {"0", "41.elsewhere", "41.header", "4294967337"})
        EXPECT_EQ(failure_of([&] { std::ignore = server.parse_id(text); }), "153: ") << text;
}

TEST_F(PbsServer, Destinations) {
    EXPECT_EQ(server.queues_at("").front()->name, "batch");
    EXPECT_EQ(server.queues_at("batch@head").front()->name, "batch");
    for (const char* text : {"fpga", "batch@v-qsvr-fpga", "@v-qsvr-fpga"})
        EXPECT_THAT(server.queues_at(text), ElementsAre(site.find_queue("fpga"))) << text;
    EXPECT_THAT(failure_of([&] { std::ignore = server.queues_at("batch@v-qsvr-fgpa"); }),
                HasSubstr("did you mean batch@v-qsvr-fpga?"));
}

TEST_F(PbsServer, DependenciesInSlurmsWords) {
    EXPECT_EQ(dependencies("afterok:41.head,afteranyarray:42[]").after, "afterok:41,afterany:42");
    EXPECT_EQ(dependencies("afternotokarray:42[]").after, "afternotok:42_0,afternotok:42_1");
    EXPECT_EQ(dependencies("afterokarray:42[][1]").after, "afterok:42_0?afterok:42_1");
    EXPECT_EQ(dependencies("on:2").awaited, 2U);
    for (const char* text : {"afterok", "afterok:", "afterok:7", "afterok:x", "after_ok:41",
                             "syncwith:41", "beforeok:41", "afterokarray:42[][1],afterok:41"})
        EXPECT_THAT(failure_of([&] { std::ignore = dependencies(text); }), StartsWith("208: "))
            << text;
}

TEST_F(PbsServer, ALostControllerIsNotAnUnknownJob) {
    const auto lookup = [](const JobId&) -> std::vector<Job> {
        throw NoAnswer(Code::failed, "down");
    };
    EXPECT_THROW(read_dependencies("afterok:41", server, lookup), NoAnswer);
}

TEST_F(PbsServer, OutputFiles) {
    const auto file = [&](JobId id, std::string_view options, Stream stream) {
        return output_file(job(id), attributes_from(options), stream, server).string();
    };
    EXPECT_EQ(file({41, false, {}}, "", Stream::output), "/w/t.sh.o41");
    EXPECT_EQ(file({42, true, 7}, "", Stream::error), "/w/t.sh.e42-7");
    EXPECT_EQ(file({42, true, 7}, "-o /logs/all", Stream::output), "/logs/all-7");
    EXPECT_EQ(file({41, false, {}}, "-e /logs/", Stream::error), "/logs/t.sh.e41");
}

TEST(PbsSite, FaultsNameTheRemedy) {
    EXPECT_THAT(cloud_fault("slots = 2", "slots = 13"), HasSubstr("give fewer slots"));
    EXPECT_THAT(cloud_fault("batch@v-qsvr-fpga", "batch"), HasSubstr("choose another"));
}

} // namespace mortise::pbs
