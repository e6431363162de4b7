#include "slurm/client/overtime_watch.hpp"

#include "slurm/client/replies.hpp"

namespace mortise::slurm {
namespace {

std::chrono::seconds overtime_of(std::uint16_t minutes) {
    return minutes == INFINITE16 ? Overtime::unlimited : std::chrono::minutes(minutes);
}

} // namespace

const Overtime& OvertimeWatch::current() {
    slurm_conf_t* settings = nullptr;
    if (is_news(slurm_load_ctl_conf(settings_read_, &settings), "report its settings")) {
        const Owned<slurm_conf_t, free_settings> reply(settings);
        settings_read_ = reply->last_update;
        overtime_.usual = overtime_of(reply->over_time_limit);
    }
    partition_info_msg_t* queues = nullptr;
    if (is_news(slurm_load_partitions(queues_read_, &queues, SHOW_ALL), "list its queues")) {
        const QueueList reply(queues);
        queues_read_ = reply->last_update;
        overtime_.by_queue.clear();
        for (const partition_info_t& queue : records(reply))
            if (queue.over_time_limit != NO_VAL16)
                overtime_.by_queue[text_of(queue.name)] = overtime_of(queue.over_time_limit);
    }
    return overtime_;
}

} // namespace mortise::slurm
