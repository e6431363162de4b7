// qsub's options, on the command line and as directives.
#include "pbs_support.hpp"
#include "util/strings.hpp"

namespace mortise::pbs {
namespace {

Attributes directives_of(std::string_view script, std::string_view prefix = "#PBS") {
    Warnings warnings;
    return read_directives(script, prefix, 0, warnings);
}

rc::Gen<Option> any_option() {
    const auto one_line = rc::gen::map(awkward_text(), [](std::string text) {
        std::erase(text, '\n');
        return text + "x";
    });
    return rc::gen::oneOf(
        rc::gen::construct<Option>(rc::gen::elementOf(std::string("ANoeFv")), one_line),
        rc::gen::element<Option>(Option{'l', "nodes=2:gpu:ppn=2"}, Option{'l', "mem=2gb,nice=3"},
                                 Option{'l', "mem=1gb"}, Option{'W', "depend=afterok:1,afterany:2"},
                                 Option{'j', "oe"}, Option{'t', "1-9%2"}, Option{'p', "-5"},
                                 Option{'V', ""}, Option{'h', ""}));
}

} // namespace

TEST(PbsOptions, MayBeAttachedGroupedAndBehindTheScript) {
    const Arguments arguments(split_words("-Vhd. job.sh -F '-x 7' -- a -b"), qsub_letters);
    EXPECT_TRUE(arguments.has('V') && arguments.has('h'));
    EXPECT_EQ(arguments.last('d'), ".");
    EXPECT_EQ(arguments.last('F'), "-x 7");
    EXPECT_THAT(arguments.operands, ElementsAre("job.sh"));
    EXPECT_THAT(arguments.command, ElementsAre("a", "-b"));
}

TEST(PbsOptions, ListsMergeByNameAndOthersAreReplaced) {
    const Attributes expected{{attribute::name, "b"},
                              {"Resource_List.mem", "2gb"},
                              {"Resource_List.walltime", "60"},
                              {attribute::depend, "afterok:1,afterany:2"},
                              {attribute::umask, "022"}};
    EXPECT_EQ(attributes_from("-N a -l 'Mem=1gb, walltime = 60' -N b -l mem=2gb "
                              "-W depend=afterok:1,afterany:2,umask=022"),
              expected);
}

TEST(PbsOptions, ARefusalNamesTheOption) {
    for (const auto& [line, text] :
         std::map<std::string, std::string>{{"-j both", "2: illegal -j value"},
                                            {"-p 1024", "2: illegal -p value"},
                                            {"-m x", "2: illegal -m value"},
                                            {"-l mem", "2: illegal -l value"},
                                            {"-X", "2: -X is not supported"},
                                            {"-W stagein=a@b:c", "2: -W stagein is not supported"},
                                            {"-l nodes=1,procs=2", "4: nodes and procs clash"}})
        EXPECT_THAT(failure_of([&line = line] { attributes_from(line); }), StartsWith(text));
}

TEST(PbsDirectives, EndAtTheFirstCommand) {
    EXPECT_EQ(directives_of("#!/bin/sh\n\n# a remark\n  #PBS -N a # it's mine\n##PBS -N off\n"
                            "#PBS -l mem=1gb \\\n#PBS -h\ndate\n#PBS -N late\n"),
              attributes_from("-N a -l mem=1gb -h"));
    EXPECT_EQ(directives_of("#PBS -N a\n#Q -N b\n", "#Q"), attributes_from("-N b"));
    EXPECT_EQ(directives_of("#PBS -N a\n", ""), Attributes{});
}

TEST(PbsDirectives, WhatWouldBeLostIsRefusedWithItsLine) {
    EXPECT_THAT(failure_of([] { directives_of("#!/bin/sh\n#PBS -l nodes=1, mem=2gb\n"); }),
                testing::AllOf(HasSubstr("line 2"), HasSubstr("remove the blank")));
    EXPECT_THAT(failure_of([] { directives_of("#PBS \u2013N a\n"); }), HasSubstr("long dash"));
    EXPECT_THAT(failure_of([] { directives_of("#PBS -N 'a\n"); }), HasSubstr("lacks a closing"));
    EXPECT_THAT(error_of([] { check_script("#!/bin/sh\r\ndate\r\n"); }), HasSubstr("DOS"));
}

RC_GTEST_PROP(PbsDirectives, MeanWhatTheCommandLineMeans, ()) {
    const auto options =
        *rc::gen::resize(12, rc::gen::container<std::vector<Option>>(any_option()));
    std::string script = "#!/bin/sh\n#PBS";
    for (const auto& [letter, value] : options) {
        script += *rc::gen::element<std::string>(" ", "\t", " \\\n ", " \\\n#PBS ", "\n#PBS ",
                                                 " # don't\n\n# -N no\n  #PBS ");
        script += {'-', letter};
        if (!value.empty())
            script += *rc::gen::element<std::string>("", " ") + shell_word(value);
    }
    Warnings warnings;
    RC_ASSERT(directives_of(script + "\ndate\n#PBS -z\n") == attributes_of(options, 0, warnings));
}

RC_GTEST_PROP(PbsDirectives, OfAnySpellingAreReadOrRefusedByLine, ()) {
    const std::string script =
        "#PBS " + *jumble_of({"-l", "-W", "-N", "-t", "-a", "-", "--", " ", "\n#PBS ", "\\", "'",
                              "#", "=", ",", "x", "1"});
    const std::string failure = failure_of([&] { directives_of(script); });
    RC_ASSERT(failure == "no failure" || failure.starts_with("2: line "));
}

} // namespace mortise::pbs
