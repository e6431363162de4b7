#include "cli/daemon_client.hpp"

#include "cli/locate.hpp"
#include "os/http/http_server.hpp"
#include "site/site_file.hpp"
#include "slurm/client/controller.hpp"
#include "slurm/client/credential.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <httplib.h>

namespace mortise::cli {
namespace {

using namespace std::chrono_literals;

constexpr int success = HttpResponse::ok;
constexpr int elsewhere = HttpResponse::elsewhere;

} // namespace

DaemonClient::DaemonClient(std::chrono::seconds patience)
    : patience_(patience), conf_(find_slurm_conf()) {
    const slurm::Configuration configuration = controller().configuration();
    site_ = load_site(find_site_file());
    if (!site_.has_budgets())
        throw Error("this cluster has no budgets: add [pools.cpu] or [pools.gpu] to its site file");
    hosts_ = site_.daemon.host.empty() ? configuration.addresses : std::vector{site_.daemon.host};
}

void DaemonClient::post(const std::string& path, const std::string& body,
                        const std::function<void(std::string_view)>& receive) const {
    if (std::ranges::none_of(
            hosts_, [&](const std::string& host) { return post_to(host, path, body, receive); }))
        throw Error("mortised, on port {} of {}, does not answer: try again, or ask an "
                    "administrator to start it",
                    site_.daemon.port, fmt::join(hosts_, " or "));
}

bool DaemonClient::post_to(const std::string& host, const std::string& path,
                           const std::string& body,
                           const std::function<void(std::string_view)>& receive) const {
    httplib::Request request;
    request.method = "POST";
    request.path = path;
    request.body = body;
    request.set_header("Content-Type", "application/json");
    request.set_header("Accept-Encoding", "identity");
    request.set_header(budget::credential_header, slurm::make_credential(path + body));
    int status = 0;
    std::string refusal;
    request.response_handler = [&](const httplib::Response& response) {
        status = response.status;
        return true;
    };
    request.content_receiver = [&](const char* data, std::size_t size, auto /*at*/,
                                   auto /*total*/) {
        if (status == success)
            receive({data, size});
        else
            refusal.append(data, size);
        return true;
    };

    httplib::Client client(host, static_cast<int>(site_.daemon.port));
    client.set_connection_timeout(hosts_.size() > 1 ? 3s : 10s);
    client.set_read_timeout(patience_);
    const httplib::Result result = client.send(request);
    const std::string daemon = fmt::format("mortised, on port {} of {},", site_.daemon.port, host);
    if (result.error() == httplib::Error::Read || result.error() == httplib::Error::Write)
        throw Error("{} gave no whole answer. Before you repeat a change, look for it in "
                    "`mortise statement --by entry`",
                    daemon);
    if (!result || status == elsewhere)
        return false;
    if (status != success) {
        std::vector<std::string> lines;
        std::ranges::transform(split(refusal, "\n"), std::back_inserter(lines), printable);
        if (lines.empty())
            throw Error("{} answers with HTTP status {}: check that it is of this release", daemon,
                        status);
        throw Error("{}", fmt::join(lines, "\n"));
    }
    return true;
}

std::string DaemonClient::unit_of(const std::string& pool) const {
    const Pool* known = site_.find_pool(lower_case(trim(pool)));
    return known != nullptr ? known->unit : "";
}

std::string DaemonClient::describe(Amount amount, const std::string& pool) const {
    return fmt::format("{} {}", format_amount(amount), unit_of(pool));
}

std::vector<std::string> DaemonClient::overdrafts(const status::Job& job) const {
    std::map<std::string, Amount> needs;
    for (const ledger::ReportLine& line :
         call(budget::HoldsCall{{.project = job.project, .user = lower_case(job.user)}}).lines)
        if (std::get<std::string>(line.front()) == job.label) // and it ends in the pool and amount
            needs[std::get<std::string>(line.end()[-2])] = std::get<Amount>(line.back());
    std::vector<std::string> phrases;
    for (const budget::BalanceLine& line : call(budget::BalanceCall{job.project})) {
        const std::string& pool = line.budget.pool;
        const Amount available = line.balance.available;
        if (!needs.empty() && !needs.contains(pool))
            continue;
        if (available < 0)
            phrases.push_back(
                fmt::format("its {} budget is {} short", pool, describe(-available, pool)));
        else if (line.wanted > (line.caps.empty() ? available : 0))
            phrases.push_back(fmt::format(
                "its {} budget has {} available{}, but the jobs that wait for it need {}{}", pool,
                describe(available, pool), line.caps.empty() ? "" : ", less for members with a cap",
                format_amount(line.wanted),
                needs.empty() ? "" : ", of which this one needs " + format_amount(needs[pool])));
    }
    return phrases;
}

} // namespace mortise::cli
