// A request as text, by the names of sbatch's options where it has them.
#pragma once

#include "request/fields.hpp"
#include "request/request.hpp"

namespace mortise {

/// Jobs are stored with these names, so none may change.
inline constexpr auto request_fields = std::tuple{
    NamedField{"partition", &Request::queues},
    NamedField{"blocks", &Request::blocks},
    NamedField{"whole-nodes", &Request::whole_nodes},
    NamedField{"shuts-out", &Request::shuts_out},
    NamedField{"arbitrary", &Request::lists_tasks},
    NamedField{"min-nodes", &Request::min_nodes},
    NamedField{"max-nodes", &Request::max_nodes},
    NamedField{"nodelist", &Request::required_nodes},
    NamedField{"exclude", &Request::excluded_nodes},
    NamedField{"constraint", &Request::constraint},
    NamedField{"prefer", &Request::preference},
    NamedField{"sockets-per-node", &Request::sockets_per_node},
    NamedField{"cores-per-socket", &Request::cores_per_socket},
    NamedField{"threads-per-core", &Request::threads_per_core},
    NamedField{"ntasks", &Request::tasks},
    NamedField{"ntasks-per-node", &Request::tasks_per_node},
    NamedField{"ntasks-per-socket", &Request::tasks_per_socket},
    NamedField{"ntasks-per-core", &Request::tasks_per_core},
    NamedField{"ntasks-per-gpu", &Request::tasks_per_gpu},
    NamedField{"cpus-per-task", &Request::cpus_per_task},
    NamedField{"cpus-per-gpu", &Request::cpus_per_gpu},
    NamedField{"mincpus", &Request::min_cpus_per_node},
    NamedField{"bare-cpus", &Request::bare_cpus},
    NamedField{"overcommit", &Request::overcommit},
    NamedField{"all-memory", &Request::all_memory},
    NamedField{"mem", &Request::memory_per_node},
    NamedField{"mem-per-cpu", &Request::memory_per_cpu},
    NamedField{"mem-per-gpu", &Request::memory_per_gpu},
    NamedField{"gres-per-job", &Request::gres_per_job},
    NamedField{"gres", &Request::gres_per_node},
    NamedField{"gres-per-socket", &Request::gres_per_socket},
    NamedField{"gres-per-task", &Request::gres_per_task},
    NamedField{"image-fits", &Request::image},
    NamedField{"enforce-binding", &Request::enforces_binding},
    NamedField{"disable-binding", &Request::disables_binding},
    NamedField{"reserved-cores", &Request::has_reserved_cores},
    NamedField{"limits-gpu-cpus", &Request::limits_gpu_cpus},
};

std::string encode(const Request& request);
Request decode_request(std::string_view text);

/// A change of some of a request's fields.
struct RequestEdit {
    Request values;
    std::vector<std::string> named; ///< those of `request_fields` that change, if only to nothing

    template <typename Value>
    RequestEdit& set(Value Request::*member, std::type_identity_t<Value> value) {
        values.*member = std::move(value);
        if (!names(member))
            named.emplace_back(name_of_field(request_fields, member));
        return *this;
    }

    /// Any of them.
    [[nodiscard]] bool names(auto... members) const {
        return (... || (std::ranges::count(named, name_of_field(request_fields, members)) > 0));
    }

    [[nodiscard]] Request applied_to(Request request) const;
    bool operator==(const RequestEdit&) const = default;
};

std::string encode(const RequestEdit& edit);
RequestEdit decode_edit(std::string_view text);

} // namespace mortise
