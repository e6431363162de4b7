#include "slurmconf/edit_annotations.hpp"

#include "support.hpp"
#include "util/strings.hpp"

#include <rapidcheck/gtest.h>

namespace mortise::slurmconf {
namespace {

const Place here{"slurm.conf", 1};

Texts restored(const Texts& texts) {
    Texts lines;
    for (const auto& line : without_annotations(texts, here.file))
        if (line)
            lines.push_back(*line);
    return lines;
}

Change addition(const std::string& key, const std::string& items,
                const std::string& inherited = "") {
    return {key, items, "", true, inherited};
}

TEST(Marks, ChangeOnlyTheValueAndSayHow) {
    EXPECT_EQ(with_changes({"jobsubmitplugins = lua\t# ours"},
                           {addition("JobSubmitPlugins", "mortise")}, here),
              Texts{"jobsubmitplugins = lua,mortise\t# ours #mortise: +JobSubmitPlugins=mortise"});
    EXPECT_EQ(with_changes({"PluginDir=/a"}, {addition("PluginDir", "/b")}, here),
              Texts{"PluginDir=/a:/b #mortise: +PluginDir=/b"});
    EXPECT_EQ(
        with_changes({"NodeName=n1 \\", "  Weight=2"}, {addition("Gres", "x:1", "gpu:2")}, here),
        (Texts{"NodeName=n1 \\",
               "  Weight=2 Gres=gpu:2,x:1 #mortise: +Gres=x:1 default:Gres=gpu:2"}));
}

TEST(Marks, KeepWhatTheAdministratorHasChangedSince) {
    EXPECT_EQ(restored({"NodeName=n1 Features=ib,mortise_n1,new Weight=9 #mortise: "
                        "+Features=mortise_n1 # why"}),
              Texts{"NodeName=n1 Features=ib,new Weight=9 # why"});
    EXPECT_EQ(restored({"PartitionName=a Shared=NO MaxTime=5 #mortise: was:Shared=FORCE:2>NO"}),
              Texts{"PartitionName=a Shared=FORCE:2 MaxTime=5"});
    EXPECT_EQ(restored({"PartitionName=a Shared=EXCLUSIVE #mortise: was:Shared=YES>NO"}),
              Texts{"PartitionName=a Shared=EXCLUSIVE"});
    EXPECT_EQ(
        restored({"NodeName=n1 Gres=gpu:2,x:1,nvme:1 #mortise: +Gres=x:1 default:Gres=gpu:2"}),
        Texts{"NodeName=n1 Gres=gpu:2,nvme:1"});
}

TEST(Marks, AnEditedLineOfRendersIsNeverDropped) {
    const std::string line = added_line("NodeName=n1 Weight=1");
    EXPECT_EQ(restored({disabled_line("NodeName=n[1-2]"), line}), Texts{"NodeName=n[1-2]"});
    EXPECT_THROW(restored({"NodeName=n1 Weight=2" + line.substr(line.find(" #"))}), Error);
}

TEST(Marks, ALineThatBreaksInsideAWordIsNotEditedInPlace) {
    EXPECT_FALSE(
        with_changes({"NodeName=n1 Gres=gpu:1,\\", "mps:100"}, {addition("Gres", "x:1")}, here));
}

RC_GTEST_PROP(Marks, AnyChangeIsTakenBackToTheLetter, ()) {
    const auto one_of = [](const std::vector<std::string>& choices) {
        return *rc::gen::elementOf(choices);
    };
    Texts statement{one_of({"", "  "}) + "NodeName=n1"};
    Changes changes;
    for (const std::string key : {"Gres", "Features", "Shared", "PluginDir"}) {
        if (*rc::gen::arbitrary<bool>()) {
            statement.back() += one_of({" \\", "\t\\ ", " \\ # note"});
            statement.push_back(one_of({"", "    "}) + "Weight=1");
        }
        if (*rc::gen::arbitrary<bool>())
            statement.back() += one_of({" ", "\t"}) + one_of({key, lower_case(key)}) +
                                one_of({"=", " = "}) + one_of({"a", "a,b", "\"a,b\""});
        if (*rc::gen::arbitrary<bool>())
            changes.push_back(
                {key, one_of({"x", "x,y"}), "", *rc::gen::arbitrary<bool>(), one_of({"", "z"})});
    }
    statement.back() += one_of({"", " ", " # note", "#Gres=1"});
    RC_PRE(!changes.empty());
    const auto edited = with_changes(statement, changes, here);
    RC_ASSERT(edited && *edited != statement);
    RC_ASSERT(restored(*edited) == statement);
}

} // namespace
} // namespace mortise::slurmconf
