// What libslurm's calls return, with owners and exceptions.
#pragma once

#include "slurm/compat/private_api.hpp"
#include "util/error.hpp"

#include <cerrno>
#include <memory>
#include <span>

namespace mortise::slurm {

template <auto Free>
struct Freer {
    void operator()(auto* message) const { Free(message); }
};

template <typename Message, auto Free>
using Owned = std::unique_ptr<Message, Freer<Free>>;

/// libslurm would leak some texts of each record, which a daemon that polls cannot afford.
template <auto Records, auto Free, typename Message>
void free_list(Message* message) {
    for (auto& record : std::span(message->*Records, message->record_count))
        for (char** text : forgotten_texts(record))
            if (text != nullptr)
                free_text(*text);
    Free(message);
}

template <typename Message, auto Records, auto Free>
using OwnedRecords = Owned<Message, free_list<Records, Free, Message>>;

using NodeList =
    OwnedRecords<node_info_msg_t, &node_info_msg_t::node_array, slurm_free_node_info_msg>;
using QueueList = OwnedRecords<partition_info_msg_t, &partition_info_msg_t::partition_array,
                               slurm_free_partition_info_msg>;
using ReservationList = OwnedRecords<reserve_info_msg_t, &reserve_info_msg_t::reservation_array,
                                     slurm_free_reservation_info_msg>;

inline std::span<const node_info_t> records(const NodeList& list) {
    return {list->node_array, list->record_count};
}

inline std::span<const partition_info_t> records(const QueueList& list) {
    return {list->partition_array, list->record_count};
}

inline void check(int status, std::string_view action) {
    if (status != SLURM_SUCCESS)
        throw Error("slurmctld could not {}: {}", action, slurm_strerror(errno));
}

/// It changes nothing yet.
inline job_desc_msg_t update_of(std::uint32_t job) {
    job_desc_msg_t update;
    slurm_init_job_desc_msg(&update);
    set_job_id(update, job);
    return update;
}

/// For a call that answers only if something has changed.
inline bool is_news(int status, std::string_view action) {
    if (status != SLURM_SUCCESS && errno == SLURM_NO_CHANGE_IN_DATA)
        return false;
    check(status, action);
    return true;
}

inline auto load_statistics() {
    stats_info_request_msg_t request{STAT_COMMAND_GET};
    stats_info_response_msg_t* raw = nullptr;
    check(slurm_get_statistics(&raw, &request), "report on itself");
    return Owned<stats_info_response_msg_t, compat_free_statistics>(raw);
}

} // namespace mortise::slurm
