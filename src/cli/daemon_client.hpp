// The commands' end of the daemon's calls.
#pragma once

#include "budget/admission/api.hpp"
#include "status/job.hpp"

#include <functional>

namespace mortise::cli {

class DaemonClient {
public:
    /// Finds the cluster. Throws if it has no budgets.
    explicit DaemonClient(std::chrono::seconds patience = std::chrono::minutes(2));

    template <typename Call>
    // NOLINTNEXTLINE(modernize-use-nodiscard): a change may have nothing to report
    typename Call::Reply call(const Call& request) const {
        std::string reply;
        post(Call::path, budget::Codec<Call>::encode_call(request),
             [&](std::string_view piece) { reply += piece; });
        return budget::Codec<Call>::decode_reply(reply);
    }

    /// Hands over the reply as it arrives. Throws the daemon's refusal.
    void post(const std::string& path, const std::string& body,
              const std::function<void(std::string_view)>& receive) const;

    /// Empty for a pool that the site no longer has.
    [[nodiscard]] std::string unit_of(const std::string& pool) const;
    /// "2.5 GPU-hours".
    [[nodiscard]] std::string describe(Amount amount, const std::string& pool) const;
    /// A phrase for each of the job's pools that has less than its project's jobs want.
    [[nodiscard]] std::vector<std::string> overdrafts(const status::Job& job) const;
    [[nodiscard]] const std::filesystem::path& slurm_conf() const { return conf_; }

    [[nodiscard]] const Site& site() const { return site_; }

private:
    /// False if that host has no daemon that leads.
    bool post_to(const std::string& host, const std::string& path, const std::string& body,
                 const std::function<void(std::string_view)>& receive) const;

    std::chrono::seconds patience_;
    std::filesystem::path conf_;
    Site site_;
    std::vector<std::string> hosts_;
};

} // namespace mortise::cli
