#include "slurmconf/setting_check.hpp"

#include "slurmconf/node_line.hpp"
#include "util/arithmetic.hpp"
#include "util/strings.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace mortise::slurmconf {
namespace {

namespace fs = std::filesystem;

unsigned bit_if(bool has, Feature feature) {
    return has ? unsigned{feature} : 0U;
}

unsigned features_of(const Site& site) {
    return bit_if(site.has_blocks(), uses_blocks) | bit_if(site.has_keep(), uses_keep) |
           bit_if(site.has_fpgas(), uses_cards) | bit_if(site.has_budgets(), uses_budgets);
}

unsigned features_of(const Shape& shape) {
    return bit_if(shape.share == Share::blocks, uses_blocks) |
           bit_if(shape.keep.has_value(), uses_keep) |
           bit_if(!shape.hardware.fpgas.empty(), uses_cards);
}

unsigned features_of(const Queue* queue) {
    return queue == nullptr ? 0
                            : bit_if(queue->share == Share::blocks, uses_blocks) |
                                  bit_if(queue->keep.has_value(), uses_keep);
}

std::string feature_names(unsigned features) {
    std::vector<std::string_view> names;
    for (const auto& [feature, name] : {std::pair(uses_blocks, "blocks"),
                                        {uses_keep, "kept cores"},
                                        {uses_cards, "FPGA cards"},
                                        {uses_budgets, "budgets"}})
        if ((features & feature) != 0)
            names.emplace_back(name);
    return joined(names, " or ");
}

bool is_past(const Limit& limit, const Setting& setting) {
    if (setting.value.empty() || setting.value == "0")
        return false;
    const bool is_there = has_word(&setting, limit.word);
    return limit.match == Match::any_value || is_there == (limit.match == Match::with_word);
}

/// For a limit whose test is in the code that uses it.
Limit limit_for(unsigned features, const char* reason, const char* remedy) {
    return {.features = features, .reason = reason, .remedy = remedy};
}

/// A partition's own, or else the cluster's.
const Setting* preempt_mode_of(const ConfLine& partition, const ConfLine& settings) {
    const Setting* own = find_setting(partition, "preemptmode");
    return own != nullptr ? own : find_setting(settings, "preemptmode");
}

std::uint64_t tier_of(const ConfLine& partition) {
    const Setting* tier = find_setting(partition, "prioritytier");
    tier = tier != nullptr ? tier : find_setting(partition, "priority");
    return tier != nullptr ? number_in(*tier).value_or(1) : 1;
}

} // namespace

void SettingCheck::refuse(const Subject& subject, const Setting& setting, const Limit& limit) {
    const unsigned hurt = subject.features & limit.features;
    if (hurt == 0 || !found_.emplace(subject.name, limit.reason, limit.remedy).second)
        return;
    constexpr std::size_t longest_value = 200;
    const Finding finding{
        limit.severity,
        fmt::format("{}: {}={}{} does not go with {}: {}", setting.place.text(), setting.spelling,
                    setting.value.size() > longest_value ? quote(setting.value) : setting.value,
                    subject.scope == Scope::partition ? " of partition " + subject.name : "",
                    feature_names(hurt), limit.reason),
        limit.remedy};
    if (subject.scope == Scope::node)
        findings_->add(subject.name, finding);
    else
        findings_->add(finding);
}

void SettingCheck::apply_limits(const Subject& subject, const ConfLine& line) {
    for (const Limit& limit : setting_limits())
        if (const Setting* setting =
                limit.scope == subject.scope ? find_setting(line, limit.key) : nullptr;
            setting != nullptr && is_past(limit, *setting))
            refuse(subject, *setting, limit);
}

void SettingCheck::name_unknown(Scope scope, const ConfLine& line) {
    for (const Setting& setting : line) {
        if (find_known(scope, setting.key) != nullptr)
            continue;
        std::vector<std::string> names;
        for (const KnownSetting& known : known_settings())
            if (known.scope == scope)
                names.emplace_back(known.name);
        // Not its value, which may be a password.
        findings_->add({Severity::warning,
                        fmt::format("{}: Mortise does not know the setting {}",
                                    setting.place.text(), quote(setting.spelling)),
                        fmt::format("if it is no slip for {}, see that it does not change what a "
                                    "job gets, or where",
                                    nearest(setting.spelling, names))});
    }
}

void SettingCheck::check_preemption(const std::vector<ConfLine>& partitions,
                                    const ConfLine& settings) {
    const Site& site = required_->site();
    const Setting* type = find_setting(settings, "preempttype");
    std::uint64_t least_tier = UINT64_MAX;
    for (const ConfLine& line : partitions)
        if (const Queue* queue = site.find_queue(line.front().value);
            queue != nullptr && queue->keep) {
            least_tier = std::min(least_tier, tier_of(line));
            if (const Setting* mode = preempt_mode_of(line, settings);
                has_word(mode, "suspend") && required_->has_counters())
                refuse({Scope::partition, queue->name, uses_keep}, *mode,
                       limit_for(uses_keep,
                                 "a suspended job holds on to its counters, so the job that "
                                 "preempts it could not start",
                                 "give the partition PreemptMode=REQUEUE, CANCEL or OFF"));
        }
    for (const ConfLine& line : partitions) {
        const Setting* mode = preempt_mode_of(line, settings);
        const bool is_below = has_word(type, "partition_prio")
                                  ? tier_of(line) < least_tier
                                  : has_word(type, "qos") && find_setting(line, "qos") != nullptr;
        const bool ends_jobs = has_word(mode, "requeue") || has_word(mode, "cancel");
        if (site.has_keep() && site.lends_to(line.front().value) && !(is_below && ends_jobs))
            findings_->add(
                {Severity::fault,
                 fmt::format("{}: queue {} borrows kept cores, but Slurm could not take them back "
                             "from its jobs",
                             line.front().place.text(), line.front().value),
                 "set PreemptType=preempt/partition_prio, and give the partition "
                 "PreemptMode=REQUEUE and a PriorityTier below that of every queue that keeps"});
    }
}

void SettingCheck::check_lua(const fs::path& script) {
    if (access(script.c_str(), R_OK) != 0)
        return;
    const auto limit = std::ranges::find(setting_limits(), "admincomment", &Limit::key);
    unsigned number = 0;
    for (const std::string& text : read_lines(script)) {
        ++number;
        const std::string code = lower_case(text.substr(0, text.find("--")));
        const auto field = code.find("admin_comment");
        if (field == std::string::npos)
            continue;
        const auto equals = code.find('=', field);
        if (equals != std::string::npos &&
            std::ranges::any_of(std::array{"json", "'{", "\"{", "[[{"}, [&](const char* sign) {
                return code.find(sign, equals) != std::string::npos;
            }))
            refuse({Scope::cluster, "", features_of(required_->site())},
                   {.spelling = "AdminComment", .value = "JSON", .place = {script, number}},
                   *limit);
    }
}

void SettingCheck::check_node(const std::string& node, const ConfLine& line) {
    const Shape* shape = required_->index().shape_of(node);
    if (shape == nullptr)
        return;
    const Subject subject{Scope::node, node, features_of(*shape)};
    apply_limits(subject, line);
    // A card is given the cores of its socket, which is harmless if the site has only one.
    const unsigned hurt = uses_blocks | uses_keep | bit_if(shape->hardware.sockets > 1, uses_cards);
    if (const Setting* count = (subject.features & hurt) != 0 ? sockets_in_doubt(line) : nullptr)
        refuse(subject, *count,
               limit_for(hurt, "Slurm takes each core for a socket",
                         "give the node the Sockets, CoresPerSocket and ThreadsPerCore that "
                         "`slurmd -C` prints"));
}

void SettingCheck::check_partition(const ConfLine& line) {
    const Site& site = required_->site();
    const Queue* queue = site.find_queue(line.front().value);
    const Subject subject{Scope::partition, line.front().value, features_of(queue)};
    apply_limits(subject, line);

    const std::string state = lower_case(value_in(line, "state"));
    if (const Setting* other = find_setting(line, "alternate");
        other != nullptr && !other->value.empty() &&
        (state.starts_with("drain") || state.starts_with("inactive")))
        refuse({subject.scope, subject.name,
                subject.features | features_of(site.find_queue(other->value)) |
                    bit_if(site.has_budgets(), uses_budgets)},
               *other,
               limit_for(uses_blocks | uses_keep | uses_budgets,
                         "Slurm moves jobs there after they are planned and priced for this one",
                         "remove Alternate while the partition takes no jobs"));

    if ((subject.features & uses_blocks) == 0)
        return;
    std::uint64_t block = 0;
    for (const NodeGroup* group : site.groups_of(*queue))
        block = std::max<std::uint64_t>(
            block, times(cores_per_block(group->hardware), group->hardware.threads_per_core));
    for (const char* key : {"maxcpuspernode", "maxcpuspersocket"})
        if (const Setting* most = find_setting(line, key);
            most != nullptr && most->value != "0" && number_in(*most).value_or(block) < block)
            refuse(subject, *most,
                   limit_for(uses_blocks, "it is less than a block of some of its nodes",
                             "raise it to the CPUs of a socket, or remove it"));
}

void SettingCheck::of_lines(const std::vector<ConfLine>& lines) {
    const Subject cluster{Scope::cluster, "", features_of(required_->site())};
    const ConfLine settings = cluster_settings(lines);
    apply_limits(cluster, settings);
    apply_limits({Scope::front_end, "", cluster.features}, settings);
    check_preemption(with_defaults(lines, "partitionname"), settings);
    for (const ConfLine& line : with_defaults(lines, "nodename"))
        for (const std::string& node : hosts_in(line.front(), line.front().value))
            check_node(node, line);
    for (const ConfLine& line : with_defaults(lines, "partitionname"))
        check_partition(line);
}

void SettingCheck::of_files(const fs::path& slurm_conf, const std::vector<ConfLine>& lines) {
    const fs::path folder = slurm_conf.parent_path();
    for (const ConfLine& line : lines)
        name_unknown(scope_of(line), line);
    for (const ConfLine& line : read_conf_if_any(folder / "gres.conf")) {
        name_unknown(Scope::gres, line);
        apply_limits({Scope::gres, line.front().place.text(), features_of(required_->site())},
                     line);
    }
    for (const ConfLine& line : read_conf_if_any(folder / "cgroup.conf"))
        name_unknown(Scope::cgroup, line);
    of_lines(lines);
    if (mentions(cluster_settings(lines), "jobsubmitplugins", "lua"))
        check_lua(folder / "job_submit.lua");
}

} // namespace mortise::slurmconf
