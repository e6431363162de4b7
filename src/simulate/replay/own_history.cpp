#include "simulate/replay/own_history.hpp"

#include "os/process.hpp"
#include "slurm/client/accounting.hpp"
#include "slurm/client/controller.hpp"
#include "util/error.hpp"

#include <nlohmann/json.hpp>

#include <unistd.h>

namespace mortise::simulate {
namespace {

constexpr std::chrono::hours longest_query{1};

auto columns_of(status::PastJob& job) {
    return std::tie(job.project, job.queues, job.arrived, job.started, job.ended, job.minutes,
                    job.asked.cpus, job.asked.memory, job.nodes, job.admin_comment);
}

auto columns_of(Gres& gres) {
    return std::tie(gres.name, gres.type, gres.count);
}

template <typename... Columns>
void fill_from(const nlohmann::json& row, std::tuple<Columns&...> columns) {
    columns = row.get<std::tuple<Columns...>>();
}

/// A job's row has its columns, and then those of each GRES. MessagePack takes any bytes as text.
int write_history(const std::filesystem::path& slurm_conf, status::Time since, int file) noexcept
    try {
    const slurm::Controller controller(slurm_conf);
    auto rows = nlohmann::json::array();
    for (status::PastJob& job : slurm::Accounting().history(since)) {
        nlohmann::json& row = rows.emplace_back();
        row.push_back(columns_of(job));
        for (Gres& gres : job.asked.devices)
            row.push_back(columns_of(gres));
    }
    std::string bytes;
    nlohmann::json::to_msgpack(rows, bytes);
    write_all(file, bytes);
    return 0;
} catch (const std::exception& failure) {
    dprintf(file, "%s", failure.what());
    return 1;
}

} // namespace

std::vector<status::PastJob> own_history(const std::filesystem::path& slurm_conf,
                                         status::Time since) {
    const MemoryFile answer;
    const pid_t child = checked(fork(), "ask slurmdbd");
    if (child == 0)
        _exit(write_history(slurm_conf, since, answer.number()));
    if (wait_for_child(child, longest_query) != 0)
        throw Error("cannot read the cluster's history: {}", answer.content());
    std::vector<status::PastJob> jobs;
    for (const nlohmann::json& row : nlohmann::json::from_msgpack(answer.content())) {
        status::PastJob& job = jobs.emplace_back();
        fill_from(row.front(), columns_of(job));
        for (std::size_t position = 1; position < row.size(); ++position)
            fill_from(row[position], columns_of(job.asked.devices.emplace_back()));
    }
    return jobs;
}

} // namespace mortise::simulate
