#include "daemon/metrics_server.hpp"

#include "budget/admission/balance_lines.hpp"
#include "daemon/controller_socket.hpp"
#include "os/http/http_server.hpp"
#include "slurm/client/controller.hpp"
#include "submit/refusals.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <spdlog/spdlog.h>

#include <future>

namespace mortise::mortised {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// However many ask, slurmctld is asked no more often than this.
constexpr auto shortest_interval = 2s;
constexpr int pause_for_each_wait = 10;
/// libslurm waits as long for a dead controller as Prometheus does for a scrape.
constexpr auto patience = 3s;

struct Reading {
    std::string text;
    Clock::time_point good_until;
};

std::string text_with_controller(status::Exposition metrics, bool answers) {
    metrics.add("mortise_controller_up", "Whether slurmctld answers.", {}, answers ? 1 : 0);
    return metrics.text();
}

} // namespace

status::Exposition budget_metrics(const Site& site, const budget::Balances& balances,
                                  std::chrono::seconds uptime) {
    status::Exposition metrics;
    metrics.add("mortise_settlement_lag_seconds", "How far the ledger may be behind slurmdbd.", {},
                static_cast<double>(balances.is_ready() ? ledger::now() - balances.settled_until()
                                                        : uptime.count()));
    if (!balances.is_ready())
        return metrics;
    const budget::Position position = balances.position();
    for (const std::string& project : balances.projects())
        for (const Pool& pool : site.pools) {
            const budget::Balance balance = balance_line(position, project, pool).balance;
            const status::Labels labels{{"project", project}, {"pool", pool.name}};
            metrics.add("mortise_budget_granted", "The grants in force, in the pool's unit.",
                        labels, in_units(balance.granted));
            metrics.add("mortise_budget_used", "What has been charged against them.", labels,
                        in_units(balance.used));
            metrics.add("mortise_budget_held", "What jobs hold.", labels, in_units(balance.held));
            metrics.add("mortise_budget_available", "What is left for new jobs.", labels,
                        in_units(balance.available));
        }
    return metrics;
}

class MetricsServer::Routes {
public:
    Routes(const std::string& address, std::shared_ptr<const ShapeIndex> index)
        : index_(std::move(index)) {
        const auto colon = address.rfind(':');
        const auto port = parse_count(address.substr(colon + 1));
        if (!port || *port == 0 || *port > UINT16_MAX)
            throw Error("--metrics: {} is not PORT or HOST:PORT, such as 9821", quote(address));
        for (const char* reason : refusal_reasons)
            refusals_[reason] = 0;
        refusal_listener_ = listen_for_controller(refusal_socket(index_->site().daemon.state));
        refusal_thread_ = std::jthread([this](const std::stop_token& stop) {
            while (!stop.stop_requested())
                count_refusal();
        });
        server_.emplace(HttpServer::Settings{colon == std::string::npos ? "127.0.0.1"
                                                                        : address.substr(0, colon),
                                             static_cast<unsigned>(*port),
                                             "give --metrics another"},
                        [this](const HttpRequest& request) { return answer(request); });
    }

    void update(std::shared_ptr<const ShapeIndex> index, status::Exposition budgets) {
        const std::scoped_lock lock(mutex_);
        index_ = std::move(index);
        budgets_ = std::move(budgets);
    }

private:
    HttpResponse answer(const HttpRequest& request) {
        if (request.path != "/metrics" || (request.method != "GET" && request.method != "HEAD"))
            return {.status = HttpResponse::not_found};
        return {cluster_text() + own_text(), "text/plain; version=0.0.4"};
    }

    void count_refusal() try {
        const Descriptor connection = wait_for_input({&refusal_listener_}, 200ms) != nullptr
                                          ? accept_from(refusal_listener_)
                                          : Descriptor();
        if (!connection || wait_for_input({&connection}, 2s) == nullptr)
            return;
        const std::string reason = receive_message(connection);
        const std::scoped_lock lock(mutex_);
        if (refusals_.contains(reason))
            ++refusals_[reason];
    } catch (const Error& failure) {
        spdlog::debug("a refusal is not counted: {}", failure.what());
    }

    std::string own_text() {
        const std::scoped_lock lock(mutex_);
        status::Exposition metrics = budgets_;
        for (const auto& [reason, count] : refusals_)
            metrics.add("mortise_refusals_total",
                        "Submissions and changes that a policy has refused.", {{"reason", reason}},
                        count);
        return metrics.text();
    }

    std::string cluster_text() {
        const std::scoped_lock lock(cluster_mutex_);
        if (!reading_.valid() && Clock::now() >= last_.good_until)
            reading_ = std::async(std::launch::async, [this] { return read_cluster(); });
        if (reading_.valid()) {
            if (reading_.wait_for(patience) != std::future_status::ready)
                return text_with_controller({}, false);
            last_ = reading_.get();
        }
        return last_.text;
    }

    Reading read_cluster() try {
        const auto start = Clock::now();
        const auto index = [&] {
            const std::scoped_lock lock(mutex_);
            return index_;
        }();
        status::Exposition metrics;
        add_cluster_metrics(status::ClusterState(index->site(), controller_.snapshot()), metrics);
        const auto pause = pause_for_each_wait * (Clock::now() - start);
        return {text_with_controller(std::move(metrics), true),
                Clock::now() + std::clamp<Clock::duration>(pause, shortest_interval, 1min)};
    } catch (const Error&) {
        return {text_with_controller({}, false), Clock::now() + shortest_interval};
    }

    const slurm::Controller controller_;

    std::mutex mutex_;
    std::shared_ptr<const ShapeIndex> index_;
    status::Exposition budgets_;
    std::map<std::string, double> refusals_;

    std::mutex cluster_mutex_; ///< apart, so that the main loop never waits for a scrape
    Reading last_;
    std::future<Reading> reading_;

    Descriptor refusal_listener_;
    std::jthread refusal_thread_;
    std::optional<HttpServer> server_;
};

MetricsServer::MetricsServer(const std::string& address, std::shared_ptr<const ShapeIndex> index)
    : routes_(std::make_unique<Routes>(address, std::move(index))) {}

MetricsServer::~MetricsServer() = default;

void MetricsServer::update(std::shared_ptr<const ShapeIndex> index, status::Exposition budgets) {
    routes_->update(std::move(index), std::move(budgets));
}

} // namespace mortise::mortised
