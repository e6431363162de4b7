// Slurm's lists.
#pragma once

#include "slurm/client/replies.hpp"

namespace mortise::slurm {

using ListType = std::remove_pointer_t<decltype(slurm_list_create(nullptr))>;
using OwnedList = Owned<ListType, slurm_list_destroy>;

inline OwnedList list_of(const std::vector<std::string>& texts) {
    OwnedList list(slurm_list_create(compat_free));
    for (const std::string& text : texts)
        slurm_list_append(list.get(), compat_copy_text(text.c_str()));
    return list;
}

template <typename Record>
std::vector<const Record*> items(ListType* list) {
    std::vector<const Record*> found;
    if (list == nullptr)
        return found;
    auto* iterator = slurm_list_iterator_create(list);
    while (const void* item = slurm_list_next(iterator))
        found.push_back(static_cast<const Record*>(item));
    slurm_list_iterator_destroy(iterator);
    return found;
}

} // namespace mortise::slurm
