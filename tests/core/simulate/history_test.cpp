#include "simulate/core/workload.hpp"
#include "site/site_file.hpp"
#include "submit/record.hpp"
#include "support.hpp"

#include <regex>

namespace mortise::simulate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string clean_history =
    "JobID|User|Account|Partition|Submit|Start|End|Timelimit|ReqTRES|State\n"
    "1|ann|astro|gpu|2027-03-31T10:00:00|2027-03-31T10:05:00|2027-03-31T11:05:00|02:00:00|"
    "billing=8,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=16G,node=1|COMPLETED\n"
    "2|bob|bio|cpu|2027-03-31T10:01:00|2027-03-31T13:00:00|2027-03-31T13:30:00|1-00:00:00|"
    "billing=40,cpu=40,mem=4000M,node=2|TIMEOUT\n";

Site two_queues() {
    return parse_site(
        "[[nodes]]\nnames='n[1-2]'\nsockets=2\ncores_per_socket=10\nmemory='64G'\n"
        "gpus={type='a100',socket=0,count=2}\n[[queues]]\nname='cpu'\n[[queues]]\nname='gpu'",
        "site.toml");
}

Workload workload_in(const std::string& text) {
    return workload_of(parse_history(text, "history"), two_queues());
}

auto essence_of(const std::string& text) {
    std::vector<std::tuple<Time, std::int64_t, std::uint64_t, std::string, Request>> jobs;
    for (const Arrival& one : workload_in(text).arrivals)
        jobs.emplace_back(one.time, one.length.count(), one.minutes, one.project, one.request);
    return jobs;
}

std::string with_all(const std::string& text, const char* pattern, const char* replacement) {
    return std::regex_replace(text, std::regex(pattern), replacement);
}

std::string fault_in(const std::string& text) {
    try {
        workload_in(text);
    } catch (const Error& fault) {
        return fault.what();
    }
    return "none";
}

TEST(History, GivesEachNodeAnEqualPartOfWhatWasAsked) {
    using Job = decltype(essence_of(""))::value_type;
    EXPECT_THAT(essence_of(clean_history), ElementsAre(Job{0,
                                                           3600,
                                                           120,
                                                           "astro",
                                                           {.queues = "gpu",
                                                            .min_nodes = 1,
                                                            .max_nodes = 1,
                                                            .tasks = 1,
                                                            .cpus_per_task = 8,
                                                            .memory_per_node = 16384,
                                                            .gres_per_node = {{"gpu", "a100", 2}}}},
                                                       Job{60,
                                                           1800,
                                                           1440,
                                                           "bio",
                                                           {.queues = "cpu",
                                                            .min_nodes = 2,
                                                            .max_nodes = 2,
                                                            .tasks = 2,
                                                            .cpus_per_task = 20,
                                                            .memory_per_node = 2000}}));
    EXPECT_EQ(workload_in(clean_history).span, 3.5 * 3600);
    EXPECT_EQ(workload_in(clean_history).usual_need, (Keep{4, 8192}));
}

TEST(History, ReadsTheSameHoweverItWasSaved) {
    const std::string& text = clean_history;
    for (const std::string& variant :
         {"\ufeffJobs of March\n\n" + with_all(text, "\n", "\r\n\r\n"), with_all(text, "\n", "|\n"),
          with_all(text, "\\|", ";"), with_all(text, "\\|", "\t"), with_all(text, "\\|", ","),
          with_all(with_all(text, "[^|\n]+", "\"$&\""), "\\|", ","),
          with_all(text, "2027-03-31T", "2027-03-31 "),
          with_all(text, "2027-03-31T(..:..):00", "31.03.2027 $1"),
          with_all(with_all(text, "2027-03-31T13(......)", "3/31/2027 1$1 PM"),
                   "2027-03-31T(........)", "3/31/2027 $1 AM"),
          with_all(text, "([^|\n]*)\\|([^\n]*)", "$2|$1"),
          with_all(text, "JobID.*",
                   "jobid|user|ACCOUNT|partition|submit|start|end|timelimit|alloctres|state"),
          text +
              "2.batch||bio||2027-03-31T13:00:00|2027-03-31T13:00:00|2027-03-31T13:30:00|||"
              "CANCELLED\n" +
              text.substr(0, text.find('\n') + 1) + "|||||||||\n"})
        EXPECT_EQ(essence_of(variant), essence_of(text)) << variant;
}

TEST(History, ReplaysEachRunAndCountsWhatItLeavesOut) {
    const Workload workload = workload_in(
        clean_history + "2|bob|bio|cpu|2027-03-31T13:10:00|2027-03-31T13:20:00|Unknown|"
                        "UNLIMITED|cpu=1,node=1|RUNNING\n"
                        "3|bob|bio|cpu|2027-03-31T13:10:00|None|2027-03-31T13:11:00|00:10:"
                        "00|cpu=1,node=1|CANCELLED by 7\n"
                        "4|bob|bio|cpu|2027-03-31T13:10:00|2027-03-31T13:11:00|2027-03-"
                        "31T13:11:00|00:10:00|cpu=1|CANCELLED\n"
                        "5|bob|bio|old|2027-03-31T13:10:00|2027-03-31T13:11:00|2027-03-"
                        "31T13:12:00|00:10:00|cpu=1|FAILED\n");
    ASSERT_EQ(workload.arrivals.size(), 3U);
    EXPECT_EQ(workload.arrivals.back().length.count(), 600);
    EXPECT_THAT(workload.notes,
                ElementsAre("left out 2 jobs that never started",
                            HasSubstr("left out 1 job of partitions that the site lacks")));
}

TEST(History, UsesAStoredRequest) {
    const Request request{.queues = "gpu", .tasks = 3, .gres_per_job = {{"gpu", "", 2}}};
    const Workload workload =
        workload_in(with_all(with_all(clean_history, "State", "AdminComment"), "COMPLETED",
                             with_record("", {{request}}).c_str()));
    EXPECT_EQ(workload.arrivals.front().request, request);
    EXPECT_EQ(workload.arrivals.front().cpus, 3U);
}

TEST(History, AFaultIsNamedWithItsRemedy) {
    EXPECT_THAT(fault_in(with_all(clean_history, "ReqTRES", "Other")),
                testing::AllOf(HasSubstr("no column ReqTRES"), HasSubstr("sacct -aXDP")));
    EXPECT_THAT(fault_in(with_all(clean_history, "2027-03-31T", "03/04/2027 ")),
                HasSubstr("line 2: "));
    EXPECT_THAT(fault_in(with_all(clean_history, "2027-03-31T", "")),
                HasSubstr("SLURM_TIME_FORMAT"));
    EXPECT_THAT(fault_in(with_all(clean_history, "ann", "a|n|n")), HasSubstr("12 columns"));
    EXPECT_THAT(fault_in(clean_history.substr(clean_history.find('\n'))), HasSubstr("headings"));
    EXPECT_THAT(fault_in(clean_history.substr(0, clean_history.find('\n'))),
                HasSubstr("no job that ran"));
}

TEST(History, InTheStandardWorkloadFormat) {
    const Workload workload =
        workload_in("; Version: 2.2\n  1 0 5 100 4 -1 -1 4 600 2048 1 3 7 -1 1 1 -1 -1\n"
                    "2 30 -1 -1 -1 -1 -1 4 600 -1 5 3 7 -1 1 1 -1 -1\n3 45 0 9 30 -1 -1 -1 -1 -1 1 "
                    "3 7 -1 1 1 -1 -1\n");
    ASSERT_EQ(workload.arrivals.size(), 2U);
    EXPECT_EQ(workload.arrivals[0].request, (Request{.tasks = 4, .memory_per_cpu = 2}));
    EXPECT_EQ(std::tuple(workload.arrivals[0].minutes, workload.arrivals[1].time,
                         workload.arrivals[1].cpus),
              std::tuple(10U, 45, 30U));
}

} // namespace
} // namespace mortise::simulate
