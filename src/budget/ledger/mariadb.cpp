#include "budget/ledger/connection.hpp"

#include "util/strings.hpp"

#include <mysql.h>

#include <mutex>

namespace mortise::ledger {
namespace {

constexpr unsigned seconds_to_connect = 3;

/// A prepared statement would take a second round trip. Text goes in hex, which needs no escaping
/// in any SQL mode.
std::string with_values(std::string_view sql, const Values& values) {
    std::string query;
    std::size_t next = 0;
    for (const char letter : sql)
        if (letter != '?')
            query += letter;
        else if (const auto* text = std::get_if<std::string>(&values.at(next++)))
            query += fmt::format("_binary x'{}'", hex(*text));
        else
            query += std::to_string(std::get<std::int64_t>(values[next - 1]));
    return query;
}

class MariaDb final : public Connection {
public:
    MariaDb(const Server& server, std::chrono::seconds patience) {
        static std::once_flag once; // mysql_init would do it, but not safely in two threads
        std::call_once(once, [] { mysql_library_init(0, nullptr, nullptr); });
        handle_.reset(mysql_init(nullptr));
        if (!handle_)
            throw std::bad_alloc();
        const auto seconds = static_cast<unsigned>(patience.count());
        mysql_options(handle_.get(), MYSQL_SET_CHARSET_NAME, "binary");
        mysql_options(handle_.get(), MYSQL_OPT_CONNECT_TIMEOUT, &seconds_to_connect);
        mysql_options(handle_.get(), MYSQL_OPT_READ_TIMEOUT, &seconds);
        mysql_options(handle_.get(), MYSQL_OPT_WRITE_TIMEOUT, &seconds);
        const bool is_socket = server.host.starts_with('/');
        check(mysql_real_connect(handle_.get(), is_socket ? nullptr : server.host.c_str(),
                                 server.user.c_str(), server.password.c_str(),
                                 server.database.c_str(), server.port,
                                 is_socket ? server.host.c_str() : nullptr, 0) != nullptr);
    }

    std::vector<Row> execute(const std::string& sql, const Values& values) override {
        const std::string query = with_values(sql, values);
        check(mysql_real_query(handle_.get(), query.data(), query.size()) == 0);
        const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(
            mysql_store_result(handle_.get()), mysql_free_result);
        check(result || mysql_field_count(handle_.get()) == 0);
        std::vector<Row> rows;
        while (const char* const* texts = result ? mysql_fetch_row(result.get()) : nullptr) {
            const unsigned long* lengths = mysql_fetch_lengths(result.get());
            std::vector<std::string>& cells = rows.emplace_back().cells;
            for (unsigned column = 0; column < mysql_num_fields(result.get()); ++column)
                cells.emplace_back(texts[column], texts[column] + lengths[column]);
        }
        return rows;
    }

private:
    void check(bool went_well) const {
        if (!went_well)
            throw Error("{}", mysql_error(handle_.get()));
    }

    std::unique_ptr<MYSQL, decltype(&mysql_close)> handle_{nullptr, mysql_close};
};

} // namespace

std::unique_ptr<Connection> connect_to_mariadb(const Server& server,
                                               std::chrono::seconds patience) {
    return std::make_unique<MariaDb>(server, patience);
}

} // namespace mortise::ledger
