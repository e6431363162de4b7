#include "request/request_fields.hpp"
#include "submit/record.hpp"
#include "support.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {
namespace {

using testing::EndsWith;
using testing::Not;
using testing::StartsWith;

/// Version 1, as jobs in queues and databases have it.
constexpr const char* stored_block_job =
    "mortise:v1=request{partition=gpu;constraint=a%7Cb;cpus-per-task=8;gres-per-job=gpu:k40:2}"
    "blocks{blocks=2;tasks-per-block=10;mem=0;gres=gpu:k40:2;gres-per-socket=gpu:k40:1;"
    "enforce-binding=1}budget{exclude=n[1-2]} mortise:hold=0123456789abcdef";

JobRecord block_job() {
    return {{Request{.queues = "gpu",
                     .constraint = "a|b",
                     .cpus_per_task = 8,
                     .gres_per_job = {{"gpu", "k40", 2}}},
             BlockPlan{.blocks = 2,
                       .tasks_per_block = 10,
                       .memory = 0,
                       .gres_per_node = {{"gpu", "k40", 2}},
                       .gres_per_socket = {{"gpu", "k40", 1}},
                       .enforce_binding = true},
             "n[1-2]"},
            {"0123456789abcdef"}};
}

TEST(Record, IsWrittenAndReadInItsVersion) {
    EXPECT_EQ(with_record("", block_job()), stored_block_job);
    const JobRecord record = read_record(stored_block_job);
    EXPECT_EQ(record.submitted.request, block_job().submitted.request);
    EXPECT_EQ(blocks_in(record.submitted.layout), 2U);
    EXPECT_EQ(with_record("", record), stored_block_job);
}

TEST(Record, APlanThatChangesNothingIsStillAPlan) {
    const std::string comment = with_record("", {{Request{}, KeepPlan{}}});
    EXPECT_EQ(comment, "mortise:v1=request{}keep{}");
    EXPECT_TRUE(std::holds_alternative<KeepPlan>(read_record(comment).submitted.layout));
    EXPECT_EQ(with_record("site's", {}), "site's");
}

TEST(Record, OfAJobFromBeforeRecordsHadPlans) {
    const std::string comment = "lua=1 mortise:hold=1f mortise:unfunded=2 mortise:user-hold=1 "
                                "mortise:failure=1\"the card is gone\"";
    const JobRecord record = read_record(comment);
    EXPECT_FALSE(record.submitted.request);
    EXPECT_EQ(record.funding, (budget::Funding{"1f", 2, budget::HeldBy::user}));
    EXPECT_THAT(record.failure, testing::Optional(testing::FieldsAre(1, "the card is gone")));
    EXPECT_EQ(with_record(comment, record), comment);
}

TEST(Record, LeavesWhatOthersWrote) {
    const std::string comment =
        fmt::format("before {},after mortise:v2=later{{}}", stored_block_job);
    EXPECT_EQ(read_record(comment).funding.commitment, "0123456789abcdef");
    EXPECT_EQ(with_record(comment, {}), "before,after mortise:v2=later{}");
}

TEST(Record, OutlivesAnAdministratorsComment) {
    EXPECT_EQ(keeping_submission("slow node mortise:hold=0", block_job()),
              fmt::format("slow node {}", stored_block_job));
}

TEST(Record, APartThatCannotBeReadSpoilsNoOther) {
    for (const char* broken : {"request{ntasks=x}", "request{exclude=%}", "request{gres=a:b:c:d}",
                               "request{overcommit=2}", "request{", "}", ""}) {
        const JobRecord record = read_record(fmt::format("mortise:v1={} mortise:hold=1", broken));
        EXPECT_FALSE(record.submitted.request) << broken;
        EXPECT_EQ(record.funding.commitment, "1") << broken;
    }
}

TEST(Record, KeepsThePlanOfARequestThatIsTooLong) {
    JobRecord record = block_job();
    record.submitted.request->excluded_nodes = std::string(100'000, 'n');
    const std::string comment = with_record("", record);
    EXPECT_THAT(comment, StartsWith("mortise:v1=blocks{"));
    EXPECT_THAT(comment, EndsWith("enforce-binding=1} mortise:hold=0123456789abcdef"));
}

TEST(Record, TellsNobodyTheNameOfAnImage) {
    const std::vector<ImageTarget> targets{{Vendor::amd, {"", "xilinx/u250"}},
                                           {Vendor::intel, {"abcd", ""}}};
    const std::string comment = with_record(
        "", {{Request{.image = ImageRequest{"secret.gbs", "feed", targets, false, {"n1"}}}}});
    EXPECT_THAT(comment, Not(testing::ContainsRegex("secret|feed")));
    EXPECT_EQ(read_record(comment).submitted.request->image, ImageRequest{.targets = targets});
}

RC_GTEST_PROP(Record, GivesBackAnyRequestAndNoTextPassesForAnotherPart, ()) {
    const auto text =
        rc::gen::oneOf(rc::gen::arbitrary<std::string>(),
                       rc::gen::element<std::string>("}", " mortise:hold=2", ";ntasks=9",
                                                     "\" mortise:unfunded=0"));
    Request request;
    for_each_field(request_fields, [&](const auto& field) {
        auto& value = request.*field.member;
        using Value = std::remove_reference_t<decltype(value)>;
        if constexpr (std::same_as<Value, std::string>)
            value = *text;
        else if constexpr (std::integral<Value>)
            value = *rc::gen::arbitrary<Value>();
        else if constexpr (std::same_as<Value, std::vector<Gres>>)
            value = {{"gpu", "2080", *rc::gen::positive<std::uint64_t>()}, {"fpga"}};
    });
    const std::string comment = with_record("", {{request}, {"1"}, ImageFailure{0, *text}});
    const JobRecord record = read_record(comment);
    RC_ASSERT(record.submitted.request == request);
    RC_ASSERT(record.funding == budget::Funding{"1"});
    RC_ASSERT(comment.find_first_of("|\n") == std::string::npos);
}

} // namespace
} // namespace mortise
