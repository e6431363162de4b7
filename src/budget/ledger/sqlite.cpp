#include "budget/ledger/connection.hpp"

#include <sqlite3.h>

namespace mortise::ledger {
namespace {

constexpr int milliseconds_for_a_lock = 30'000;

class Sqlite final : public Connection {
public:
    explicit Sqlite(const std::filesystem::path& file) {
        sqlite3* opened = nullptr;
        const int status = sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE, nullptr);
        handle_.reset(opened);
        check(status);
        sqlite3_busy_timeout(opened, milliseconds_for_a_lock);
    }

    std::vector<Row> execute(const std::string& sql, const Values& values) override {
        sqlite3_stmt* statement = nullptr;
        check(sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &statement, nullptr));
        const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> owner(statement,
                                                                               sqlite3_finalize);
        for (int position = 1; const Value& value : values) {
            const auto* text = std::get_if<std::string>(&value);
            check(text != nullptr
                      ? sqlite3_bind_text64(statement, position, text->data(), text->size(),
                                            SQLITE_STATIC, SQLITE_UTF8)
                      : sqlite3_bind_int64(statement, position, std::get<std::int64_t>(value)));
            ++position;
        }
        std::vector<Row> rows;
        int status = SQLITE_OK;
        while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
            std::vector<std::string>& cells = rows.emplace_back().cells;
            for (int column = 0; column < sqlite3_column_count(statement); ++column) {
                const unsigned char* text = sqlite3_column_text(statement, column);
                cells.emplace_back(text, text + sqlite3_column_bytes(statement, column));
            }
        }
        check(status);
        return rows;
    }

private:
    void check(int status) const {
        if (status != SQLITE_OK && status != SQLITE_DONE)
            throw Error("{}", sqlite3_errmsg(handle_.get()));
    }

    std::unique_ptr<sqlite3, decltype(&sqlite3_close)> handle_{nullptr, sqlite3_close};
};

} // namespace

std::unique_ptr<Connection> connect_to_sqlite(const std::filesystem::path& file) {
    return std::make_unique<Sqlite>(file);
}

} // namespace mortise::ledger
