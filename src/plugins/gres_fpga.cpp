// gres/fpga: tells jobs, prologs and epilogs which cards they have, and task/cgroup their files.
#include "hardware/cards.hpp"
#include "plugins/card_variables.hpp"
#include "plugins/plugin.hpp"
#include "site/site_file.hpp"
#include "slurm/compat/gres.h"
#include "slurm/hooks/gres_devices.hpp"
#include "util/strings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <set>

using namespace mortise;

namespace {

struct State {
    std::mutex mutex; ///< for the rest
    slurm::GresDevices devices;
    std::string cards; ///< a line of "ADDRESS,ADDRESS FILE,FILE" for each, by Slurm's index
    std::string step_addresses;
};

/// Never destroyed: slurmd's threads may still ask while it exits.
State& state() {
    static auto* const instance = new State;
    return *instance;
}

/// Runs `work` on the state, alone.
int with_state(auto work) {
    return plugin::guarded([&] {
        const std::scoped_lock lock(state().mutex);
        work(state());
    });
}

/// A card's files are all that gres.conf says of it. Whatever precedes their /dev is the root.
std::string addresses_of(const std::string& file) {
    const std::string root = file.substr(0, file.rfind("/dev/"));
    FpgaSettings settings;
    plugin::guarded([&] { settings = load_site(slurm::find_site()).fpga; });
    for (const Card& card : read_cards(root.empty() ? settings.root : root, settings.kinds))
        if (std::ranges::count(card.fpga.files, file.substr(root.size())) > 0)
            return joined(card.addresses(), ",");
    return "unknown";
}

std::set<std::size_t> indices_in(const bitstr_t* bitmap) {
    const auto bits = slurm::bits_in(bitmap);
    return {bits.begin(), bits.end()};
}

/// Returns the addresses.
std::string name_cards(const State& known, char*** environment,
                       const std::set<std::size_t>& indices) {
    const auto cards = split(known.cards, "\n");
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

// Slurm looks these up by name.
extern "C" {

extern const char plugin_name[] = "Mortise FPGA GRES plugin";
extern const char plugin_type[] = "gres/fpga";
extern const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

const char* mortise_cards_of_step() {
    thread_local std::string addresses; // which another thread cannot change under the caller
    with_state([](const State& known) { addresses = known.step_addresses; });
    return addresses.c_str();
}

/// slurmctld calls this too, for cloud nodes. There it finds no devices, and so reads no file.
int gres_p_node_config_load(void* conf_list, void* load_record) {
    return with_state([&](State& known) {
        known.cards.clear();
        for (const auto& files : known.devices.configure(conf_list, load_record, "fpga"))
            known.cards += fmt::format("{} {}\n", addresses_of(files.at(0)), fmt::join(files, ","));
    });
}

void gres_p_send_stepd(void* buffer) {
    with_state([&](const State& known) { known.devices.send(buffer, known.cards); });
}

void gres_p_recv_stepd(void* buffer) {
    with_state([&](State& known) { known.cards = known.devices.receive(buffer); });
}

void* gres_p_get_devices() {
    void* list = nullptr;
    with_state([&](const State& known) { list = known.devices.list(); });
    return list;
}

void gres_p_step_set_env(char*** environment, bitstr_t* cards, std::uint64_t /*count*/,
                         int /*flags*/) {
    with_state([&](State& known) {
        known.step_addresses = name_cards(known, environment, indices_in(cards));
    });
}

/// A job that asked for no cards has no bitmap at all.
void gres_p_job_set_env(char*** environment, bitstr_t* cards, std::uint64_t /*count*/,
                        int /*flags*/) {
    with_state([&](State& known) {
        if (cards != nullptr)
            known.step_addresses = plugin::unchosen_cards; // also if they cannot be named
        const std::string addresses = name_cards(known, environment, indices_in(cards));
        if (cards == nullptr || !addresses.empty())
            known.step_addresses = addresses;
    });
}

/// Narrows a task's cards when the step binds them to tasks.
void gres_p_task_set_env(char*** environment, bitstr_t* cards, std::uint64_t /*count*/,
                         bitstr_t* usable, int /*flags*/) {
    with_state([&](const State& known) {
        std::set<std::size_t> indices = indices_in(cards);
        if (usable != nullptr)
            std::erase_if(indices,
                          [&](std::size_t index) { return !compat_bitmap_has(usable, index); });
        name_cards(known, environment, indices);
    });
}

void* COMPAT_GRES_PREP_HOOK(build_env)(void* job_gres) {
    return compat_gres_build_prep(job_gres);
}

/// Called once for each type that the job asked for, so it adds to what is there.
void COMPAT_GRES_PREP_HOOK(set_env)(char*** environment, void* record, int node_index) {
    with_state([&](const State& known) {
        std::set<std::size_t> indices = indices_in(compat_gres_prep_devices(record, node_index));
        const std::string before = slurm::get_variable(*environment, plugin::indices_variable);
        for (const std::string_view index : split(before, ","))
            indices.insert(parse_count(index).value());
        name_cards(known, environment, indices);
    });
}

void gres_p_step_hardware_init(bitstr_t* /*cards*/, char* /*settings*/) {}
void gres_p_step_hardware_fini() {}
}
