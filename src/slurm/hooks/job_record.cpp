#include "slurm/hooks/job_record.hpp"

#include "budget/admission/live_job.hpp"
#include "util/error.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <span>

extern "C" {
void* find_part_record(char* name);
size_t slurm_xsize(void* memory);
}

namespace mortise::slurm {
namespace {

std::span<void* const> words_of(void* record) {
    return {static_cast<void* const*>(record), slurm_xsize(record) / sizeof(void*)};
}

/// The kernel does the reading, so that a word which is no pointer gives an error and no crash.
std::string text_at(void* address) {
    std::array<char, 1024> buffer{};
    const iovec to{buffer.data(), buffer.size() - 1};
    const iovec from{address, to.iov_len};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) > 0 ? buffer.data() : "";
}

} // namespace

std::string queue_of(void* job_record, const Site& site) {
    const auto words = words_of(job_record);
    std::string found;
    for (const Queue& queue : site.queues) {
        std::string name = queue.name;
        const void* partition = find_part_record(name.data());
        if (partition == nullptr || std::ranges::count(words, partition) == 0)
            continue;
        if (!found.empty())
            throw Error("the job's queue cannot be told: cancel it and submit it again");
        found = name;
    }
    return found;
}

std::vector<std::string> tokens_of(void* job_record) {
    std::vector<std::string> tokens;
    for (void* word : words_of(job_record))
        if (word != nullptr && reinterpret_cast<std::uintptr_t>(word) % alignof(void*) == 0)
            if (std::string token = budget::value_of(budget::hold_mark, text_at(word));
                !token.empty())
                tokens.push_back(std::move(token));
    return tokens;
}

} // namespace mortise::slurm
