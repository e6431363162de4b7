#include "status/job_layout.hpp"

#include "submit/record.hpp"
#include "util/error.hpp"

namespace mortise::status {

Layout layout_of(const ShapeIndex& index, const Job& job, SelectQuirks quirks) {
    const Layout recorded = read_record(job.admin_comment).submitted.layout;
    return std::holds_alternative<std::monostate>(recorded)
               ? layout_without_record(index, job.request, quirks)
               : recorded;
}

Layout layout_without_record(const ShapeIndex& index, const Request& listed,
                             SelectQuirks quirks) try {
    if (listed.tasks_per_socket == 0 || !runs_in_blocks(index, listed.queues))
        return {};
    Layout layout = plan_job(index, listed, {}, quirks).layout;
    return blocks_in(layout) * listed.tasks_per_socket == listed.tasks_per_node ? layout : Layout{};
} catch (const Error&) {
    return {};
}

} // namespace mortise::status
