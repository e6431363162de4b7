#include "slurmconf/render.hpp"

#include "os/posix.hpp"
#include "os/text_file.hpp"
#include "site/site_file.hpp"
#include "support.hpp"
#include "util/strings.hpp"

namespace mortise::slurmconf {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;
using Files = std::map<std::string, std::string>;

const Release release_22_05{.plugin_folder = "/slurm"};
const Release release_24_11{.quirks = {.can_keep_cores = true},
                            .shares_nodes_by_default = true,
                            .fetches_included_files = true,
                            .plugin_folder = "/slurm"};

const Files stock{{"slurm.conf", R"(ClusterName=lab
AccountingStorageType=accounting_storage/slurmdbd
GresTypes=gpu
JobSubmitPlugins=lua # ours
NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8192 Gres=gpu:k40:2
PartitionName=all Nodes=n[1-2] Default=YES
)"},
                  {"gres.conf", "NodeName=n[1-2] Name=gpu Type=k40 File=/dev/nvidia[0-1]\n"},
                  {"plugstack.conf", "optional x11.so\n"}};

/// The site of `stock`, with further keys for its nodes, and then for its queue.
std::string site_with(std::string_view of_nodes, std::string_view of_queue) {
    return fmt::format(R"(name = "lab"
[[nodes]]
names = "n[1-2]"
sockets = 2
cores_per_socket = 4
memory = "8GiB"
gpus = [{{ type = "k40", socket = 0 }}, {{ type = "k40", socket = 1 }}]
{}
[[queues]]
name = "all"
{}
)",
                       of_nodes, of_queue);
}

constexpr const char* a_card = R"(fpgas = [{ type = "a10", socket = 1, files = ["/dev/port0"] }])";
const std::string with_blocks = site_with("", R"(share = "blocks")");
const std::string with_keep = site_with("", R"(keep = { cores = 1, memory = "1GiB" })");
const std::string with_cards = site_with(a_card, "");
const std::string with_budgets = site_with("", "[pools.cpu]\n[pools.gpu]");

class Render : public InFolder {
protected:
    void SetUp() override {
        for (const auto& [name, text] : stock)
            write_file(root / name, text);
    }

    [[nodiscard]] Rendering rendered(const std::string& site,
                                     const Release& release = release_22_05) const {
        return render(parse_site(site, "/site.toml"), release,
                      {root / "slurm.conf", "/mortise", true});
    }

    /// What an administrator does with it.
    void apply(const Rendering& rendering) const {
        ASSERT_THAT(faults_of(rendering), IsEmpty());
        for (const Revision& revision : rendering.revisions)
            if (revision.after.empty())
                fs::remove(revision.file);
            else
                write_file(revision.file, revision.after);
        if (rendering.mortise_conf.empty())
            fs::remove(root / "mortise.conf");
        else
            write_file(root / "mortise.conf", rendering.mortise_conf);
    }

    void edit(const char* name, const std::string& from, const std::string& to) const {
        std::string text = files().at(name);
        write_file(root / name, text.replace(text.find(from), from.size(), to));
    }

    [[nodiscard]] Files files() const {
        Files found;
        for (const fs::path& file : fs::directory_iterator(root))
            found[file.filename()] = read_file(file, 1U << 20U);
        return found;
    }

    /// Without the checksums of added lines, which no reader could verify.
    [[nodiscard]] std::string text(const char* name) const {
        constexpr std::string_view mark = "#mortise-added";
        std::string all = files().at(name);
        for (auto at = all.find(mark); at != std::string::npos; at = all.find(mark, at + 1))
            all.erase(at + mark.size(), 5);
        return all;
    }

    /// The lines of a file that its stock text lacks.
    [[nodiscard]] std::vector<std::string> new_lines(const char* name) const {
        const std::string all = text(name);
        const auto before = split(stock.at(name), "\n");
        std::vector<std::string> lines;
        for (const std::string_view line : split(all, "\n"))
            if (std::ranges::count(before, line) == 0)
                lines.emplace_back(line);
        return lines;
    }

    /// What Slurm reads of mortise.conf.
    [[nodiscard]] std::vector<std::string> settings() const {
        const std::string all = text("mortise.conf");
        std::vector<std::string> lines;
        for (const std::string_view line : split(all, "\n"))
            if (!line.starts_with('#'))
                lines.emplace_back(line.substr(0, line.find(" #")));
        return lines;
    }

    static std::vector<std::string> faults_of(const Rendering& rendering) {
        std::vector<std::string> faults;
        for (const Finding& finding : rendering.findings.all())
            if (finding.severity == Severity::fault)
                faults.push_back(finding.what);
        return faults;
    }

    /// Its faults, after which there must be nothing to apply.
    [[nodiscard]] std::vector<std::string> refusal(const std::string& site) const {
        const Rendering rendering = rendered(site);
        EXPECT_TRUE(rendering.revisions.empty());
        EXPECT_EQ(rendering.mortise_conf, "");
        return faults_of(rendering);
    }
};

constexpr const char* include_line = "Include mortise.conf #mortise-added";
constexpr const char* submit_line =
    "JobSubmitPlugins=lua,mortise # ours #mortise: +JobSubmitPlugins=mortise";
constexpr const char* spank_line = "required /mortise/spank_mortise.so #mortise-added";
constexpr const char* gpus_with_cores =
    R"(#mortise-off: NodeName=n[1-2] Name=gpu Type=k40 File=/dev/nvidia[0-1]
NodeName=n[1-2] Name=gpu Type=k40 File=/dev/nvidia0 Cores=0-3 #mortise-added
NodeName=n[1-2] Name=gpu Type=k40 File=/dev/nvidia1 Cores=4-7 #mortise-added
)";

TEST_F(Render, ASiteWithoutPoliciesAddsOnlyTheInclude) {
    apply(rendered(site_with("", "")));
    EXPECT_EQ(text("slurm.conf"), stock.at("slurm.conf") + include_line + "\n");
    EXPECT_EQ(text("gres.conf"), stock.at("gres.conf"));
    EXPECT_EQ(text("plugstack.conf"), stock.at("plugstack.conf"));
    EXPECT_THAT(settings(), IsEmpty());
    EXPECT_EQ(load_site(root / "mortise.conf").node_names(),
              (std::vector<std::string>{"n1", "n2"}));
}

TEST_F(Render, Blocks) {
    const Rendering rendering = rendered(with_blocks);
    apply(rendering);
    EXPECT_EQ(text("slurm.conf"), R"(ClusterName=lab
AccountingStorageType=accounting_storage/slurmdbd
GresTypes=gpu
JobSubmitPlugins=lua,mortise # ours #mortise: +JobSubmitPlugins=mortise
NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8192 Gres=gpu:k40:2
PartitionName=all Nodes=n[1-2] Default=YES SelectTypeParameters=CR_Socket_Memory )"
                                  R"(#mortise: +SelectTypeParameters=CR_Socket_Memory
Include mortise.conf #mortise-added
)");
    EXPECT_EQ(text("gres.conf"), gpus_with_cores);
    EXPECT_THAT(new_lines("plugstack.conf"), ElementsAre(spank_line));
    EXPECT_THAT(settings(), ElementsAre("PluginDir=/slurm:/mortise", "CliFilterPlugins=mortise",
                                        "SelectType=select/cons_tres"));
    EXPECT_THAT(rendering.notes.back(), HasSubstr("Empty the queue first"));
}

TEST_F(Render, BlocksNeedNoSelectTypeWhereItIsTheDefault) {
    const Rendering rendering = rendered(with_blocks, release_24_11);
    apply(rendering);
    EXPECT_THAT(settings(), ElementsAre("PluginDir=/slurm:/mortise", "CliFilterPlugins=mortise"));
    EXPECT_THAT(rendering.notes.back(), HasSubstr("jobs are kept"));
}

// 6 of 8 cores are spare, in thousandths and with 999 for rounding, and 6144 of 8192 MiB.
TEST_F(Render, KeepCountsCoresItselfBefore2405) {
    apply(rendered(with_keep));
    EXPECT_THAT(new_lines("slurm.conf"),
                ElementsAre("GresTypes=gpu,keep_core,keep_mem,keep_turn "
                            "#mortise: +GresTypes=keep_core,keep_mem,keep_turn",
                            submit_line,
                            "NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8192 "
                            "Gres=gpu:k40:2,keep_core:6999,keep_mem:6144,keep_turn:65535 "
                            "#mortise: +Gres=keep_core:6999,keep_mem:6144,keep_turn:65535",
                            include_line));
    EXPECT_EQ(text("gres.conf"), gpus_with_cores);
    EXPECT_THAT(new_lines("plugstack.conf"), ElementsAre(spank_line));
    EXPECT_THAT(settings(),
                ElementsAre("PluginDir=/slurm:/mortise", "CliFilterPlugins=mortise",
                            "SelectType=select/cons_tres", "PriorityType=priority/multifactor"));
}

TEST_F(Render, KeepLeavesCoresToSlurmFrom2405) {
    apply(rendered(with_keep, release_24_11));
    EXPECT_THAT(
        new_lines("slurm.conf"),
        ElementsAre("GresTypes=gpu,keep_mem,keep_turn #mortise: +GresTypes=keep_mem,keep_turn",
                    submit_line,
                    "NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8192 "
                    "Gres=gpu:k40:2,keep_mem:6144,keep_turn:65535 RestrictedCoresPerGPU=1 "
                    "#mortise: +RestrictedCoresPerGPU=1 +Gres=keep_mem:6144,keep_turn:65535",
                    include_line));
    EXPECT_EQ(text("gres.conf"), gpus_with_cores);
    EXPECT_THAT(settings(), ElementsAre("PluginDir=/slurm:/mortise", "CliFilterPlugins=mortise",
                                        "PriorityType=priority/multifactor"));
}

class RenderOnRelease : public Render, public testing::WithParamInterface<bool> {
protected:
    const Release& release = GetParam() ? release_24_11 : release_22_05;
    const std::vector<std::string> sites{
        with_blocks, with_keep, with_cards, with_budgets,
        site_with(a_card, "keep = { cores = 1 }\n[pools.cpu]\n[pools.gpu]\n[pools.fpga]")};
};

INSTANTIATE_TEST_SUITE_P(, RenderOnRelease, testing::Bool(),
                         [](const auto& one) { return one.param ? "24_11" : "22_05"; });

TEST_P(RenderOnRelease, CardsGiveEachNodeItsOwnLine) {
    apply(rendered(with_cards, release));
    EXPECT_THAT(
        new_lines("slurm.conf"),
        ElementsAre("GresTypes=gpu,fpga #mortise: +GresTypes=fpga", submit_line,
                    "#mortise-off: NodeName=n[1-2] Sockets=2 CoresPerSocket=4 RealMemory=8192 "
                    "Gres=gpu:k40:2",
                    "NodeName=n1 Sockets=2 CoresPerSocket=4 RealMemory=8192 "
                    "Gres=gpu:k40:2,fpga:a10:1 Features=mortise_n1 #mortise-added",
                    "NodeName=n2 Sockets=2 CoresPerSocket=4 RealMemory=8192 "
                    "Gres=gpu:k40:2,fpga:a10:1 Features=mortise_n2 #mortise-added",
                    include_line));
    EXPECT_THAT(
        new_lines("gres.conf"),
        ElementsAre("NodeName=n[1-2] Name=fpga Type=a10 File=/dev/port0 Cores=4-7 #mortise-added"));
    EXPECT_THAT(new_lines("plugstack.conf"),
                ElementsAre("required /mortise/spank_fpga.so #mortise-added"));
    EXPECT_THAT(settings(),
                ElementsAre("PluginDir=/slurm:/mortise", "HealthCheckProgram=/mortise/fpga-health",
                            "HealthCheckInterval=30"));
}

TEST_P(RenderOnRelease, Budgets) {
    apply(rendered(with_budgets, release));
    EXPECT_THAT(new_lines("slurm.conf"), ElementsAre(submit_line, include_line));
    EXPECT_EQ(text("gres.conf"), stock.at("gres.conf"));
    EXPECT_EQ(text("plugstack.conf"), stock.at("plugstack.conf"));
    EXPECT_THAT(settings(),
                ElementsAre("PluginDir=/slurm:/mortise", "PriorityType=priority/multifactor",
                            "AccountingStorageTRES=gres/gpu,gres/gpu:k40",
                            "PrEpPlugins=script,mortise"));
}

TEST_P(RenderOnRelease, ASecondRenderChangesNothing) {
    for (const std::string& site : sites) {
        apply(rendered(site, release));
        const Rendering again = rendered(site, release);
        EXPECT_TRUE(again.revisions.empty()) << site;
        EXPECT_EQ(again.mortise_conf, files().at("mortise.conf"));
        EXPECT_EQ(again.notes.back(), "The cluster's files have all of this already.");
    }
}

TEST_P(RenderOnRelease, TakingAFeatureAwayRestoresTheText) {
    apply(rendered(site_with("", ""), release));
    const Files plain = files();
    for (const std::string& site : sites) {
        apply(rendered(site, release));
        EXPECT_NE(files(), plain) << site;
        apply(rendered(site_with("", ""), release));
        EXPECT_EQ(files(), plain) << site;
    }
}

TEST_P(RenderOnRelease, RemovalRestoresTheText) {
    for (const std::string& site : sites) {
        apply(rendered(site, release));
        apply(render_removal(release, root / "slurm.conf"));
        EXPECT_EQ(files(), stock) << site;
    }
}

TEST_F(Render, RefusesHardwareThatDiffers) {
    edit("slurm.conf", "CoresPerSocket=4 RealMemory=8192", "CoresPerSocket=6 RealMemory=4096");
    EXPECT_THAT(
        refusal(with_blocks),
        ElementsAre("n[1-2]: the site has 2 sockets of 4 cores of 1 thread, but Slurm has "
                    "2 sockets of 6 cores of 1 thread",
                    "n[1-2]: the site has 8192MiB of memory, but Slurm has 4096MiB for jobs"));
}

TEST_F(Render, RefusesOtherGpus) {
    edit("slurm.conf", "gpu:k40:2", "gpu:k40:1");
    edit("gres.conf", "[0-1]", "0");
    EXPECT_THAT(refusal(with_blocks),
                ElementsAre("n[1-2]: the site has gpu:k40:2, but Slurm has gpu:k40:1"));
}

TEST_F(Render, RefusesAQueueOfOtherNodes) {
    edit("slurm.conf", "Nodes=n[1-2]", "Nodes=n1");
    EXPECT_THAT(refusal(with_blocks),
                ElementsAre("queue all has n[1-2] in the site, but n1 in Slurm"));
}

TEST_F(Render, RefusesSpecializedCoresThatTheSiteLacks) {
    edit("slurm.conf", "RealMemory", "CoreSpecCount=1 RealMemory");
    for (const std::string& site : {with_blocks, with_keep})
        EXPECT_THAT(refusal(site), ElementsAre(HasSubstr("sets aside cores 7, but the site none")));
    EXPECT_THAT(faults_of(rendered(site_with("os_cores = 7", "keep = {}"))), IsEmpty());
    EXPECT_THAT(faults_of(rendered(with_budgets)), IsEmpty());
}

TEST_F(Render, DeclaresASocketForEachDeviceAndTakesThatBack) {
    edit("slurm.conf", "Sockets=2 CoresPerSocket=4", "Sockets=1 CoresPerSocket=8");
    const Files before = files();
    const std::string plain = "name = 'lab'\n[[nodes]]\nnames = 'n[1-2]'\nsockets = 1\n"
                              "cores_per_socket = 8\nmemory = '8G'\nos_cores = '0,4'\n"
                              "gpus = { type = 'k40', count = 2 }\n[[queues]]\nname = 'all'\n";
    for (int round = 0; round < 2; ++round) {
        apply(rendered(plain + "block = 'device'"));
        EXPECT_THAT(text("slurm.conf"),
                    testing::AllOf(HasSubstr("Sockets=2 CoresPerSocket=4"),
                                   HasSubstr("CpuSpecList=0,4"), HasSubstr("CR_Core_Memory")));
        EXPECT_THAT(text("mortise.conf"), HasSubstr("SlurmdParameters=config_overrides"));
        EXPECT_THAT(text("gres.conf"), HasSubstr("File=/dev/nvidia1 Cores=4-7"));
    }
    apply(rendered(plain));
    EXPECT_THAT(text("mortise.conf"), testing::Not(HasSubstr("config_overrides")));
    EXPECT_EQ(files().at("gres.conf"), before.at("gres.conf"));
}

TEST_F(Render, RefusesAForeignPartitionWhereItWouldBreakAPolicy) {
    edit("slurm.conf", "Default=YES", "Default=YES\nPartitionName=debug Nodes=n2");
    EXPECT_THAT(refusal(with_blocks),
                ElementsAre("partition debug is not in the site, so its jobs would break the "
                            "blocks or kept cores of n2"));
    EXPECT_THAT(refusal(with_budgets),
                ElementsAre("partition debug is not in the site, so its jobs cannot be priced"));
    EXPECT_THAT(faults_of(rendered(with_cards)), IsEmpty());
}

TEST_F(Render, RefusesBudgetsWithoutSlurmdbd) {
    edit("slurm.conf", "/slurmdbd", "/none");
    EXPECT_THAT(refusal(with_budgets),
                ElementsAre("budgets need slurmdbd, which the cluster does not use"));
}

TEST_F(Render, RefusesACardWithoutFiles) {
    EXPECT_THAT(refusal(site_with(R"(fpgas = [{ type = "a10", socket = 1 }])", "")),
                ElementsAre("n[1-2]: a card's device files are not known"));
}

TEST_F(Render, RefusesALineOfItsOwnThatWasEdited) {
    apply(rendered(with_blocks));
    edit("gres.conf", "Cores=4-7", "Cores=4-5");
    EXPECT_THAT(error_of([&] { std::ignore = rendered(with_blocks); }),
                HasSubstr("gres.conf:3: this line was written by `mortise render`"));
}

TEST_F(Render, RefusesAMissingSlurmConf) {
    fs::remove(root / "slurm.conf");
    EXPECT_THAT(error_of([&] { std::ignore = rendered(with_blocks); }),
                HasSubstr("slurm.conf: no such file"));
}

} // namespace
} // namespace mortise::slurmconf
