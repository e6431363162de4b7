// gres/fpga: tells jobs, prologs and epilogs which cards they have, and task/cgroup their files.
#include "hardware/cards.hpp"
#include "plugins/card_variables.hpp"
#include "plugins/plugin.hpp"
#include "slurm/hooks/gres_devices.hpp"
#include "util/strings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <set>

using namespace mortise;

namespace {

struct State {
    slurm::GresDevices devices;
    std::string cards; ///< a line of "ADDRESS FILE,FILE" for each, by Slurm's index
    std::string step_addresses;
};

/// Never destroyed: slurmd's threads may still ask while it exits.
State& state() {
    static auto* const instance = new State;
    return *instance;
}

/// A card's files are all that gres.conf says of it. Whatever precedes their /dev is the root.
std::string address_of(const std::string& file) {
    const std::string root = file.substr(0, file.rfind("/dev/"));
    for (const Card& card : read_cards(root + "/"))
        if (std::ranges::count(card.fpga.files, file.substr(root.size())) > 0)
            return card.fpga.pci;
    return "unknown";
}

std::set<std::size_t> indices_in(bitstr_t* bitmap) {
    std::set<std::size_t> indices;
    for (std::int64_t bit = 0; bitmap != nullptr && bit < slurm_bit_size(bitmap); ++bit)
        if (slurm_bit_test(bitmap, bit) != 0)
            indices.insert(static_cast<std::size_t>(bit));
    return indices;
}

/// Returns the addresses.
std::string name_cards(char*** environment, const std::set<std::size_t>& indices) {
    const auto cards = split(state().cards, "\n");
    std::vector<std::string_view> addresses;
    std::vector<std::string_view> files;
    for (const std::size_t index : indices) {
        const auto fields = split(cards.at(index), " ");
        addresses.push_back(fields.at(0));
        files.push_back(fields.at(1));
    }
    const auto list = [](const auto& items) { return joined(items, ","); };
    slurm::set_variable(environment, plugin::indices_variable, list(indices));
    slurm::set_variable(environment, plugin::addresses_variable, list(addresses));
    slurm::set_variable(environment, plugin::files_variable, list(files));
    return list(addresses);
}

} // namespace

// Slurm looks these up by name, and the names differ between releases, so all are here.
extern "C" {

extern const char plugin_name[] = "Mortise FPGA GRES plugin";
extern const char plugin_type[] = "gres/fpga";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

const char* mortise_cards_of_step() {
    return state().step_addresses.c_str();
}

int gres_p_node_config_load(void* conf_list, void* load_record) {
    return plugin::guarded([&] {
        state().cards.clear();
        for (const auto& files : state().devices.configure(conf_list, load_record, "fpga"))
            state().cards += fmt::format("{} {}\n", address_of(files.at(0)), fmt::join(files, ","));
    });
}

void gres_p_send_stepd(void* buffer) {
    plugin::guarded([&] { state().devices.send(buffer, state().cards); });
}

void gres_p_recv_stepd(void* buffer) {
    plugin::guarded([&] { state().cards = state().devices.receive(buffer); });
}

void* gres_p_get_devices() {
    return state().devices.list();
}

void gres_p_step_set_env(char*** environment, bitstr_t* cards, std::uint64_t /*count*/,
                         int /*flags*/) {
    plugin::guarded([&] { state().step_addresses = name_cards(environment, indices_in(cards)); });
}

/// A job that asked for no cards has no bitmap at all.
void gres_p_job_set_env(char*** environment, bitstr_t* cards, std::uint64_t count, int flags) {
    gres_p_step_set_env(environment, cards, count, flags);
    if (cards != nullptr && state().step_addresses.empty())
        state().step_addresses = plugin::unchosen_cards;
}

/// Narrows a task's cards when the step binds them to tasks.
void gres_p_task_set_env(char*** environment, bitstr_t* cards, std::uint64_t /*count*/,
                         bitstr_t* usable, int /*flags*/) {
    plugin::guarded([&] {
        std::set<std::size_t> indices = indices_in(cards);
        if (usable != nullptr)
            std::erase_if(indices, [bound = indices_in(usable)](std::size_t index) {
                return !bound.contains(index);
            });
        name_cards(environment, indices);
    });
}

void* gres_p_prep_build_env(void* job_gres) {
    void* record = nullptr;
    plugin::guarded([&] { record = slurm::build_prep_record(job_gres); });
    return record;
}

/// Called once for each type that the job asked for, so it adds to what is there.
void gres_p_prep_set_env(char*** environment, void* record, int node_index) {
    plugin::guarded([&] {
        std::set<std::size_t> indices =
            indices_in(slurm::devices_in_prep_record(record, node_index));
        const std::string before = slurm::get_variable(*environment, plugin::indices_variable);
        for (const std::string_view index : split(before, ","))
            indices.insert(parse_count(index).value());
        name_cards(environment, indices);
    });
}

void* gres_p_epilog_build_env(void* job_gres) {
    return gres_p_prep_build_env(job_gres);
}

void gres_p_epilog_set_env(char*** environment, void* record, int node_index) {
    gres_p_prep_set_env(environment, record, node_index);
}

void gres_p_step_hardware_init(bitstr_t* /*cards*/, char* /*settings*/) {}
void gres_p_step_hardware_fini() {}

int gres_p_get_job_info(void* /*job*/, std::uint32_t /*node*/, int /*kind*/, void* /*data*/) {
    return EINVAL;
}

int gres_p_get_step_info(void* /*step*/, std::uint32_t /*node*/, int /*kind*/, void* /*data*/) {
    return EINVAL;
}
}
