#include "slurm/hooks/associations.hpp"

#include "slurm/compat/controller.h"
#include "slurm/compat/private_api.hpp"
#include "util/strings.hpp"

namespace mortise::slurm {

std::optional<Association> find_association(uid_t user, const std::string& account,
                                            const std::string& queue) {
    const std::string name = lower_case(account);
    compat_association found{};
    if (!compat_find_association(user, name.empty() ? nullptr : name.c_str(), queue.c_str(),
                                 &found))
        return std::nullopt;
    const std::string lines = take_text(found.above);
    const auto above = split(lines, "\n");
    return Association{take_text(found.account),
                       take_text(found.default_qos),
                       lower_case(take_text(found.user)),
                       {above.begin(), above.end()}};
}

bool is_operator(uid_t user) {
    return compat_is_operator(user);
}

} // namespace mortise::slurm
