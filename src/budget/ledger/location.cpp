#include "budget/ledger/location.hpp"

#include "os/text_file.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise::ledger {
namespace {

constexpr std::size_t largest_server_file = 65536;

void set(Server& server, std::string_view key, std::string_view value) {
    const std::map<std::string, std::string Server::*> texts{{"storagehost", &Server::host},
                                                             {"storageuser", &Server::user},
                                                             {"storagepass", &Server::password},
                                                             {"storageloc", &Server::database}};
    if (value.size() >= 2 && value.front() == '"' && value.back() == '"')
        value = value.substr(1, value.size() - 2);
    if (const auto known = texts.find(lower_case(key)); known != texts.end())
        server.*known->second = value;
    else if (lower_case(key) != "storageport") // which is not quoted, as it may be a password
        throw Error("write one of StorageHost=, StoragePort=, StorageUser=, StoragePass= and "
                    "StorageLoc= on each line");
    else if (const auto port = parse_count(value); port && *port > 0 && *port <= UINT16_MAX)
        server.port = static_cast<unsigned>(*port);
    else
        throw Error("{} is no port: give a number such as 3306", quote(value));
}

} // namespace

std::string Location::name() const {
    return server ? fmt::format("the database {} on {}", server->database, server->host)
                  : file.string();
}

Location server_named_in(const std::filesystem::path& file) {
    using std::filesystem::perms;
    const std::string content = read_file(file, largest_server_file);
    refuse_binary(content, file);
    if ((status(file).permissions() & perms::others_all) != perms::none)
        throw Error("{} has the ledger's password, and is open to all: give it to SlurmUser, with "
                    "mode 600",
                    file.string());
    std::string_view text = without_byte_order_mark(content);
    Server server;
    for (unsigned number = 1; !text.empty(); ++number) {
        const std::string_view line = trim(take_line(text));
        const std::size_t equals = std::min(line.find('='), line.size());
        try {
            if (!line.empty() && !line.starts_with('#'))
                set(server, trim(line.substr(0, equals)),
                    trim(line.substr(std::min(equals + 1, line.size()))));
        } catch (const Error& fault) {
            throw Error("{}:{}: {}", file.string(), number, fault.what());
        }
    }
    if (server.database.empty() || server.user.empty())
        throw Error("{} must name the database and its user, as in StorageLoc=mortise and "
                    "StorageUser=mortise",
                    file.string());
    return {file, server};
}

Location location_of(const DaemonSettings& settings) {
    return settings.database.empty() ? Location{std::filesystem::path(settings.state) / "ledger.db"}
                                     : server_named_in(settings.database);
}

} // namespace mortise::ledger
