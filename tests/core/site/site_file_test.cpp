#include "os/text_file.hpp"
#include "site/site_file.hpp"
#include "support.hpp"
#include "util/strings.hpp"

#include <rapidcheck/gtest.h>

namespace mortise {
namespace {

constexpr const char* lab_file = MORTISE_SOURCE_FOLDER "/examples/blocks.toml";

std::string lab_with(std::string_view old_text, std::string_view new_text) {
    std::string text = read_file(lab_file, 4096);
    return text.replace(text.find(old_text), old_text.size(), new_text);
}

std::string fault(std::string_view old_text, std::string_view new_text) {
    return error_of([&] { parse_site(lab_with(old_text, new_text), "lab.toml"); });
}

} // namespace

TEST(SiteFile, TheLab) {
    const Site site = load_site(lab_file);
    ASSERT_EQ(site.node_names().size(), 10U);
    const Hardware expected{2, 10, 1, 65536, {{.type = "k40"}, {.type = "k40", .socket = 1}}};
    EXPECT_EQ(site.find_group("node07")->hardware, expected);
    EXPECT_EQ(site.queues.at(0).nodes, site.node_names());
    EXPECT_EQ(site.share_of("node10"), Share::blocks);
}

TEST(SiteFile, AsPeopleTypeIt) {
    const Site clean = load_site(lab_file);
    for (const auto& [old_text, new_text] : std::vector<std::pair<std::string, std::string>>{
             {"# Ten", "\xef\xbb\xbf# Ten"},
             {"sockets = 2\n", "Sockets = \"2\"\r\n\r\n"},
             {"cores_per_socket", "Cores-Per-Socket"},
             {"\"node[01-10]\"", R"(["node[01-09]", " node10 "])"},
             {"share = \"blocks\"", "share = \"Blocks\""},
             {"[[queues]]", "[QUEUES]"},
             {"64GiB", "64 GB"}})
        EXPECT_EQ(parse_site(lab_with(old_text, new_text), "lab.toml"), clean) << new_text;
}

TEST(SiteFile, NodesHaveTheirOwnKeepAndAQueueMayBorrowIt) {
    const std::string nodes = "[[nodes]]\nnames='a'\nsockets=1\ncores_per_socket=8\nmemory='8G'"
                              "\ngpus={type='t'}\nkeep={cores=3}\n";
    const Site site = parse_site(
        nodes + "[[queues]]\nname='main'\n[[queues]]\nname='low'\nborrow=true", "site.toml");
    EXPECT_EQ(site.groups.at(0).keep, (Keep{3, 3072}));
    EXPECT_TRUE(site.has_keep() && site.lends_to("low") && !site.queues.at(1).keep);
    EXPECT_EQ(parse_site(format_site(site), "site.toml"), site);
    for (const char* queue : {"share='blocks'", "borrow=true\nkeep={}"})
        EXPECT_THROW(parse_site(nodes + "[[queues]]\nname='q'\n" + queue, "site.toml"), Error)
            << queue;
}

TEST(SiteFile, AnUnknownKeyGetsItsPlaceAndTheNearestKnownOne) {
    EXPECT_EQ(
        fault("cores_per_socket", "cores"),
        "lab.toml:7: cores: unknown key; did you mean \"cores_per_socket\"? The keys allowed "
        "here are names, sockets, cores_per_socket, threads_per_core, memory, topology, os_cores, "
        "properties, gpus, shards, fpgas, keep");
    EXPECT_THAT(fault(" socket = 1", " soket = 1"),
                HasSubstr(":9: soket: unknown key; did you mean \"socket\""));
    EXPECT_THAT(fault("[[queues]]", "[[queue]]"),
                HasSubstr(":11: queue: unknown key; did you mean \"queues\""));
}

TEST(SiteFile, ABadValueGetsItsPlaceAndWhatIsAllowed) {
    for (const auto& [old_text, new_text, message] : std::vector<std::array<std::string, 3>>{
             {"sockets = 2", "sockets = 0",
              ":6: sockets: \"0\" is not allowed: use a whole number from 1 to 64"},
             {"sockets = 2", "sockets = true", ":6: sockets: must be one number"},
             {"sockets = 2", "sockets = 2\nSOCKETS = 4", "in another spelling"},
             {"sockets = 2\n", "", ":4: nodes: \"sockets\" is missing"},
             {" socket = 1", " socket = 2",
              ":9: socket: \"2\" is not allowed: use a whole number from 0 to 1"},
             {", socket = 1", "", ":9: gpus: \"socket\" is missing"},
             {"k40", "4090", "would read \"4090\" as a count"},
             {" socket = 1", " socket = 1, count = 2, file = \"/dev/a\"", "belongs to one device"},
             {" socket = 1", " socket = 1, file = \"/dev/a b\"", "is not one absolute path"},
             {"\"64GiB\"", "64", ":8: memory: \"64\" has no unit"},
             {"\"64GiB\"", "64GiB", ":8: \"memory = 64GiB\" is not valid TOML"},
             {"64GiB", "1M", "less than 1MiB for each of 20 CPUs"},
             {"01-10]", "01-10],node03", "node03 is declared twice"},
             {"\"batch\"", "\"a\\nInclude x\"", ":12: name: \"a?Include x\" is not allowed"},
             {"\"batch\"", "\"Default\"", "Slurm reserves the name"},
             {"share = \"blocks\"", "share = \"block\"",
              "is not one of cores, blocks, nodes; did you mean \"blocks\""},
             {"share = \"blocks\"", "nodes = \"node1\"",
              ":13: nodes: \"node1\" is in no [[nodes]]; did you mean"},
             {"share = \"blocks\"", "max_walltime = \"1h\"\ndefault_walltime = \"90m\"",
              ":14: default_walltime: 1:30:00 is more than max_walltime, 1:00:00"},
             {"[[queues]]", "[[queues]]\nname = \"debug\"\nnodes = \"node02\"\n[[queues]]",
              "queue batch shares node02 by blocks, but queue debug shares it by cores"},
             {"sockets = 2", "sockets = 2\ntopology = \"a.xml\"",
              "the topology file gives this already"}})
        EXPECT_THAT(fault(old_text, new_text), HasSubstr(message));
}

TEST(SiteFile, FilesThatAreNoSiteFile) {
    EXPECT_THAT(error_of([] { parse_site("", "a.toml"); }),
                HasSubstr("a.toml:1: there are no nodes"));
    EXPECT_THAT(error_of([] { parse_site({"\xff\xfen\0", 4}, "a.toml"); }), HasSubstr("UTF-16"));
    EXPECT_THAT(error_of([] { load_site("/dev/zero"); }), HasSubstr("larger than the limit"));
    EXPECT_THAT(error_of([] { load_site("/"); }), HasSubstr("cannot be read"));
    std::string deep = "a";
    for (int level = 0; level < 100000; ++level)
        deep += ".a";
    EXPECT_THAT(error_of([&] { parse_site(deep + " = 1", "a.toml"); }), HasSubstr("more dots"));
}

TEST(SiteFile, ATopologyIsFoundBesideItAndCanBeAmended) {
    const Site site = parse_site("[[nodes]]\nnames = 'n'\ntopology = 'n.xml'\nmemory = '1G'",
                                 "/etc/lab/site.toml", [](const std::filesystem::path& file) {
                                     EXPECT_EQ(file, "/etc/lab/n.xml");
                                     return Hardware{4, 6, 2, 4096, {{.type = "a"}}};
                                 });
    EXPECT_EQ(site.groups.at(0).hardware, (Hardware{4, 6, 2, 1024, {{.type = "a"}}}));
}

TEST(SiteFile, ATopologyHasTheSameLimits) {
    EXPECT_THAT(error_of([] {
                    parse_site("[[nodes]]\nnames = 'n'\ntopology = 'n.xml'", "site.toml",
                               [](const std::filesystem::path&) {
                                   return Hardware{65, 1, 1, 4096};
                               });
                }),
                HasSubstr("limit of 64 sockets"));
}

std::string site_of(const std::string& names, int queues) {
    std::string text =
        fmt::format("[[nodes]]\nnames='{}'\nsockets=1\ncores_per_socket=1\nmemory='1G'\n", names);
    for (int queue = 0; queue < queues; ++queue)
        text += fmt::format("[[queues]]\nname='q{}'\n", queue);
    return text;
}

TEST(SiteFile, QueuesHaveLimits) {
    EXPECT_THAT(error_of([] { parse_site(site_of("n", 1001), "a.toml"); }),
                HasSubstr("more queues than the limit"));
    EXPECT_THAT(error_of([] { parse_site(site_of("n[1-65536]", 31), "a.toml"); }),
                HasSubstr("together list more nodes"));
}

TEST(SiteFile, ManyNamesWithADomainSurviveFormatting) {
    const Site site = parse_site(site_of("n[001-600].a.b", 1), "a.toml");
    EXPECT_EQ(parse_site(format_site(site), "a.toml"), site);
}

TEST(SiteFile, EveryKeySurvivesFormatting) {
    const Site site = parse_site(R"(
        name = "all"
        [[nodes]]
        names = "b[2,1],a"
        sockets = 2
        cores_per_socket = 3
        threads_per_core = 2
        memory = "1500M"
        properties = ["fast", "e-2176g"]
        gpus = [{ type = "x", vendor = "amd", socket = 1, count = 2 },
                { type = "y", socket = 0, pci = "0000:3B:00.0", file = "/dev/nvidia3" }]
        fpgas = [{ type = "u280", socket = 0, platform = "xilinx_u280", files = ["/dev/a", "/dev/b"] },
                 { type = "arria10", socket = 1, interface_id = "69528DB6-EB31-577A-8C36-68F9FAA081F6" }]
        [fpga]
        user_images = "Yes"
        store = "/srv/images"
        max_temperature = 80
        load_timeout = "5m"
        [[queues]]
        name = "q"
        nodes = "a"
        share = "nodes"
        default_walltime = 06:00:00
        max_walltime = "2 days")",
                                 "all.toml");
    EXPECT_EQ(parse_site(format_site(site), "again.toml"), site);
    const std::vector<Fpga>& cards = site.groups.at(0).hardware.fpgas;
    EXPECT_EQ(cards.at(0).vendor, Vendor::amd);
    EXPECT_EQ(cards.at(1).shell.interface_id, "69528db6eb31577a8c3668f9faa081f6");
    EXPECT_TRUE(site.fpga.user_images);
}

RC_GTEST_PROP(SiteFile, DamageGivesASiteOrAnErrorWithTheFileName, ()) {
    std::string text = read_file(lab_file, 4096);
    const auto place = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
    text.replace(place, *rc::gen::inRange<std::size_t>(0, 4),
                 *rc::gen::resize(3, rc::gen::string<std::string>()));
    const std::string error = error_of([&] { parse_site(text, "lab.toml"); });
    RC_ASSERT(error == "no error" || error.starts_with("lab.toml:"));
}

} // namespace mortise
