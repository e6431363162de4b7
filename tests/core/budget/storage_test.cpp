#include "books_support.hpp"
#include "budget/ledger/copy.hpp"
#include "budget/ledger/lead.hpp"
#include "os/posix.hpp"

namespace mortise::ledger {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

TEST_F(Books, ACopyIsWholeThereAndBack) {
    grant(10);
    ledger.add_cap(gpu, "ann", one_unit, signed_on("2027-01-01"));
    ledger.transact([&] {
        for (int hour = 0; hour < 300; ++hour)
            charge(run(at("2027-02-01") + hour * 3600L, 1min));
    });
    const auto before = std::pair(lines({.by = "job"}), lines({.by = "entry"}));
    make_file(root / "copy.db", [&](Database& copy) { copy_ledger(ledger.database(), copy); });
    Database copy = open_file(root / "copy.db", "lab");
    EXPECT_THAT(error_of([&] { copy_ledger(copy, ledger.database()); }),
                HasSubstr("has a ledger already"));
    if (auto server = emptied_server())
        copy_ledger(copy, *server);
    else
        ledger = Ledger(std::move(copy), "lab");
    EXPECT_EQ(std::pair(lines({.by = "job"}), lines({.by = "entry"})), before);
    EXPECT_THAT(ledger.damage(), IsEmpty());
    ledger.database().run("UPDATE days SET amount = 1");
    EXPECT_THAT(ledger.damage(), testing::Contains(HasSubstr("is not the sum of its charges")));
}

TEST_F(Books, ARestoredLedgerGetsThePricesThatItHadMissed) {
    exchange_tariffs(ledger, root / "tariffs");
    make_file(root / "copy.db", [&](Database& copy) { copy_ledger(ledger.database(), copy); });
    Site dearer = budgets_site().site();
    for (Pool& pool : dearer.pools)
        pool.rate = 2;
    adopt_tariff(ledger, dearer, at("2027-02-01"));
    exchange_tariffs(ledger, root / "tariffs");

    ledger = Ledger(open_file(root / "copy.db", "lab"), "lab");
    exchange_tariffs(ledger, root / "tariffs");
    adopt_tariff(ledger, dearer, at("2027-03-01"));
    charge(run(at("2027-02-02", 0h), 12h));
    EXPECT_EQ(figures("2027-03-01"), "0 24");
}

TEST_F(Books, OnlyOneLeadsAndTheOneThatIsDueGoesFirst) {
    if (server_file == nullptr)
        GTEST_SKIP() << "a file has its lock";
    Database& leader = ledger.database();
    Database due(leader.location());
    Database third(leader.location());
    EXPECT_TRUE(take_lead(leader, false));
    EXPECT_FALSE(take_lead(third, false));
    EXPECT_FALSE(is_lead_wanted(leader));
    EXPECT_FALSE(take_lead(due, true));
    EXPECT_TRUE(is_lead_wanted(leader));
    give_up_lead(leader);
    EXPECT_FALSE(take_lead(third, false));
    EXPECT_TRUE(take_lead(due, true));
    EXPECT_FALSE(is_lead_wanted(due));

    third.run(fmt::format("KILL {}", due.number("SELECT connection_id()")));
    for (int attempt = 0; attempt < 2; ++attempt) // it must not connect again
        EXPECT_THROW(is_lead_wanted(due), DatabaseFailure);
}

class LedgerFile : public InFolder {
protected:
    LedgerFile() { open().add("grant", {"astro", "gpu"}, {{}, one_unit}, {}); }

    Ledger open() { return open_ledger(root, std::nullopt, "lab", 0); }
    std::string refusal() {
        return error_of([&] { open(); });
    }

    const fs::path file = root / "ledger.db";
};

TEST_F(LedgerFile, OneThatIsCutEmptyOrGoneIsNeverBegunAnew) {
    for (const auto size : {fs::file_size(file) - 4096, 5000UL, 50UL, 0UL}) {
        fs::resize_file(file, size);
        EXPECT_THAT(refusal(), HasSubstr("put a backup in its place")) << size;
        EXPECT_EQ(fs::file_size(file), size);
    }
    fs::remove(file);
    EXPECT_THAT(refusal(), HasSubstr("has lost its ledger"));
    fs::remove(root / "has-ledger");
    EXPECT_THAT(open().budgets(), IsEmpty());
}

TEST_F(LedgerFile, ANewerOneAndAStrangerAreRefused) {
    open().database().run("PRAGMA user_version = 3");
    EXPECT_THAT(refusal(), HasSubstr("use a newer Mortise"));
    Database({file}).run("PRAGMA application_id = 7");
    EXPECT_THAT(refusal(), HasSubstr("another program's"));
    write_file(file, std::string(200, 'x'));
    EXPECT_THAT(refusal(), HasSubstr("not a database"));
}

TEST_F(LedgerFile, EntriesAreOnlyAdded) {
    for (const char* change : {"DELETE FROM grants", "UPDATE grants SET amount = 1"})
        EXPECT_THAT(error_of([&] { open().database().run(change); }), HasSubstr("only added"));
}

TEST_F(LedgerFile, TheRunsOfFormatOneGetTheirClusterAndQos) {
    fs::copy_file(MORTISE_SOURCE_FOLDER "/tests/released/d81e316/state/daemon/ledger.db", file,
                  fs::copy_options::overwrite_existing);
    const Ledger ledger = open();
    EXPECT_THAT(ledger.database().rows("SELECT DISTINCT cluster, qos FROM runs ORDER BY 2"),
                testing::Contains(testing::Field(&Row::cells, ElementsAre("lab", "normal"))));
    EXPECT_THAT(ledger.damage(), IsEmpty());
}

class ServerFile : public InFolder {
protected:
    Server read(std::string_view text, fs::perms mode = fs::perms{0600}) {
        write_file(root / "db.conf", text, mode);
        return server_named_in(root / "db.conf").server.value();
    }
};

TEST_F(ServerFile, AsPeopleWriteIt) {
    EXPECT_THAT(read("\ufeff# the books\r\n\r\n storagehost = db1\r\nSTORAGEPORT=3307\r\n"
                     "StorageUser=m\r\nStoragePass=\"a=b #c\"\r\nStorageLoc=books"),
                testing::FieldsAre("db1", 3307, "m", "a=b #c", "books"));
}

TEST_F(ServerFile, AFaultIsNamedAndThePasswordIsNot) {
    EXPECT_THAT(error_of([&] { read("StorageUser=m\nsecret=1\n"); }),
                testing::AllOf(HasSubstr("db.conf:2: write one of"), Not(HasSubstr("secret"))));
    EXPECT_THAT(error_of([&] { read("StoragePort=x"); }), HasSubstr("is no port"));
    EXPECT_THAT(error_of([&] { read("StorageUser=m"); }), HasSubstr("StorageLoc=mortise"));
    EXPECT_THAT(error_of([&] { read("", fs::perms{0644}); }), HasSubstr("mode 600"));
}

} // namespace
} // namespace mortise::ledger
