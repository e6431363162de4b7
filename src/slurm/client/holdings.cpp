#include "slurm/client/holdings.hpp"

#include "util/hostlist.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {
namespace {

/// "0-2,5" as numbers.
std::vector<unsigned> numbers_in(std::string_view ranges) {
    std::vector<unsigned> numbers;
    for (const std::string_view range : split(ranges, ",")) {
        const auto first = parse_count(range.substr(0, range.find('-')));
        const auto last = parse_count(range.substr(range.find('-') + 1));
        for (auto number = first.value_or(1); number <= last.value_or(0); ++number)
            numbers.push_back(static_cast<unsigned>(number));
    }
    return numbers;
}

} // namespace

std::vector<unsigned> device_indices(std::string_view detail, std::string_view name) {
    constexpr std::string_view marker = "(IDX:";
    std::vector<unsigned> indices;
    for (const std::string_view entry : split(detail, ")")) {
        const auto list = entry.find(marker);
        const auto fields = split(entry.substr(0, list), ",:(");
        if (list != std::string_view::npos && !fields.empty() && fields.front() == name)
            for (const unsigned index : numbers_in(entry.substr(list + marker.size())))
                indices.push_back(index);
    }
    return indices;
}

std::vector<status::Holding> holdings_of(const job_info_t& job, const CoreCounter& cores_on) {
    std::vector<status::Holding> holdings;
    const bitstr_t* cores = compat_job_cores(&job);
    if (cores == nullptr)
        return holdings;
    std::size_t bit = 0;
    for (const std::string& node : expand_hosts(text_of(job.nodes))) {
        status::Holding holding{.node = node};
        const unsigned count = cores_on(node);
        for (unsigned core = 0; core < count; ++core)
            if (compat_bitmap_has(cores, bit++))
                holding.cores.push_back(core);
        if (holdings.size() < job.gres_detail_cnt) {
            const std::string detail = text_of(job.gres_detail_str[holdings.size()]);
            holding.gpus = device_indices(detail, "gpu");
            holding.fpgas = device_indices(detail, "fpga");
        }
        holdings.push_back(std::move(holding));
    }
    return holdings;
}

} // namespace mortise::slurm
