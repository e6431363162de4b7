#include "fpga/node/card_manager.hpp"

#include "site/site_file.hpp"

#include <algorithm>

namespace mortise::fpga {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A card that was too hot returns this many degrees below the limit, so that it does not flap.
constexpr unsigned cooling_margin = 5;

const Build& build_for(const Card& card, const std::vector<Build>& builds) {
    std::vector<std::string> shells;
    for (const Build& build : builds) {
        if (fits(build.image.target, card.fpga) == true)
            return build;
        shells.push_back(build.image.target.shell.text());
    }
    throw Error("it is built for shell {}, but card {} has {}: rebuild it for that",
                fmt::join(shells, " or "), card.fpga.pci, card.fpga.shell.text());
}

std::vector<Card>::const_iterator card_at(const std::vector<Card>& cards, const std::string& pci) {
    return std::ranges::find(cards, pci, [](const Card& card) { return card.fpga.pci; });
}

} // namespace

FpgaSettings settings_for(const Site& site, const std::string& node) {
    FpgaSettings settings = site.fpga;
    for (std::string* path : {&settings.root, &settings.spool, &settings.tools})
        for (auto place = path->find("%n"); place != std::string::npos; place = path->find("%n"))
            path->replace(place, 2, node);
    return settings;
}

CardManager::CardManager(const fs::path& site_file, const std::string& node)
    : site_file_(site_file), site_(load_site(site_file)) {
    const NodeGroup* group = site_.find_group(node);
    if (group == nullptr)
        throw Error("{} has no node {}", site_file.string(), quote(node));
    declared_ = group->hardware.fpgas;
    settings_ = settings_for(site_, node);
}

std::optional<Card> CardManager::find_card(const std::string& pci) const {
    const std::vector<Card> cards = read_cards(settings_.root);
    const auto found = card_at(cards, pci);
    return found == cards.end() ? std::nullopt : std::optional(*found);
}

Card CardManager::require_card(const std::string& pci) const {
    const auto card = find_card(pci);
    if (!card || !card->fault.empty())
        throw Error("card {} {}", pci, card ? card->fault : "is gone");
    return *card;
}

/// A job that can program its card could leave anything under the same id, which only its own
/// user can be asked to trust.
bool CardManager::still_holds(const Card& card, const LoadedImage& memory, const User& user) const {
    const fs::perms rights =
        fs::status(settings_.root / fs::path(card.programming_file).relative_path()).permissions();
    const bool users_can_program =
        (rights & (fs::perms::group_write | fs::perms::others_write)) != fs::perms::none;
    return card.loaded_id == memory.loaded_id && (memory.uid == user.uid || !users_can_program);
}

void CardManager::provide(const Card& card, const std::vector<Build>& builds,
                          const Step& step) const {
    const Build& build = build_for(card, builds);
    const LoadedImageFile file(settings_.spool, card.fpga.pci);
    LoadedImage memory = file.recall();
    if (memory.digest != build.digest || !still_holds(card, memory, step.user)) {
        memory.forget_image(); // first, since a load that fails leaves the card in any state
        file.keep(memory);
        const auto same_vendor =
            std::ranges::count(read_cards(settings_.root), card.fpga.vendor,
                               [](const Card& other) { return other.fpga.vendor; });
        VendorTools(settings_).load(card, build.file, build.image.format, same_vendor == 1);
        // On Agilex the port shows no id, and the tool's word is all there is.
        const std::string reported = require_card(card.fpga.pci).loaded_id;
        if (reported != build.image.id && (card.shows_loaded_id || !reported.empty()))
            throw Error("after loading, card {} reports the id {}, and not {}", card.fpga.pci,
                        reported.empty() ? "of a blank card" : reported, build.image.id);
        memory.loaded_id = reported;
        ++memory.loads;
    } else {
        ++memory.skips;
    }
    memory.image = step.image;
    memory.digest = build.digest;
    memory.job = step.job;
    memory.uid = step.user.uid;
    memory.last_used = now_in_milliseconds();
    file.keep(memory);
}

bool CardManager::prepare(const Step& step) const {
    std::vector<Descriptor> locks; // taken in Slurm's order of cards, so steps cannot deadlock
    std::vector<std::string> wanting;
    for (const std::string& pci : step.cards) {
        const LoadedImageFile file(settings_.spool, pci);
        if (!locks.emplace_back(file.lock(3 * settings_.load_timeout)))
            throw Error("card {} is still being loaded for another step", pci);
        LoadedImage memory = file.recall();
        // A job's later steps find its cards as the job left them.
        if (memory.job == step.job && (step.image.empty() || step.image == memory.image))
            continue;
        if (step.image.empty()) {
            memory.forget_image(); // the job will program the card itself
            file.keep(memory);
        } else {
            wanting.push_back(pci);
        }
    }
    if (wanting.empty())
        return false;

    about_image(step.image, [&] {
        std::optional<StagedFile> copy;
        std::vector<Build> builds;
        if (names_a_file(step.image)) {
            check_files_allowed(site_);
            copy.emplace(settings_.spool).copy_as(step.user, step.image, settings_.load_timeout);
            const Image image = read_loadable_image(copy->bytes());
            copy->add_extension(extension_of(image.format));
            builds = {{copy->path(), digest_of(copy->bytes()), image}};
        } else {
            builds = Store(site_, site_file_).builds(step.image);
        }
        for (const std::string& pci : wanting)
            provide(require_card(pci), builds, step);
    });
    return true;
}

void CardManager::release(std::uint32_t job, const std::string& pci) const {
    const LoadedImageFile file(settings_.spool, pci);
    const Descriptor lock = file.lock(settings_.load_timeout);
    const auto card = find_card(pci);
    LoadedImage memory = file.recall();
    if (!card || memory.job != job || card->loaded_id != memory.loaded_id || card->has_errors)
        memory.forget_image();
    memory.job = 0;
    memory.last_used = now_in_milliseconds();
    file.keep(memory);
    // The only reset that an Alveo has would unload it, and its driver cleans up after a job.
    if (card && (card->driver != Driver::xrt || memory.digest.empty()))
        VendorTools(settings_).reset(*card);
}

CardReport CardManager::examine(Fpga declared, const std::vector<Card>& present) const {
    declared.files.clear();
    CardReport report{.card = declared, .fault = "is gone"};
    const auto card = card_at(present, declared.pci);
    if (card == present.end())
        return report;
    report.card.shell = card->fpga.shell;
    report.loaded_id = card->loaded_id;
    report.temperature = card->temperature;
    report.fault = card->fault;

    const LoadedImageFile file(settings_.spool, declared.pci);
    const Descriptor lock = file.lock(0s);
    LoadedImage memory = file.recall();
    const unsigned limit = settings_.max_temperature - (memory.too_hot ? cooling_margin : 0);
    const bool too_hot = card->temperature.value_or(0) > limit;
    const bool changed = !memory.digest.empty() && memory.loaded_id != card->loaded_id;
    if (!lock) {
        report.fault.clear(); // a card that is being loaded or reset says anything
    } else if (changed || too_hot != memory.too_hot) {
        if (changed)
            memory.forget_image();
        memory.too_hot = too_hot;
        file.keep(memory);
    }
    if (report.fault.empty() && too_hot)
        report.fault = fmt::format("is hotter than {} C", settings_.max_temperature);
    if (report.fault.empty() && fits({declared.vendor, declared.shell}, card->fpga) == false)
        report.fault = fmt::format("has shell {}, and the site file says {}",
                                   card->fpga.shell.text(), declared.shell.text());
    report.image =
        names_a_file(memory.image) ? fs::path(memory.image).filename().string() : memory.image;
    report.digest = memory.digest;
    report.last_used = memory.last_used;
    report.loads = memory.loads;
    report.skips = memory.skips;
    return report;
}

Descriptor CardManager::lock_report() const {
    return LoadedImageFile(settings_.spool, "report").lock(10s);
}

NodeReport CardManager::examine() const {
    NodeReport report;
    const std::vector<Card> present = read_cards(settings_.root);
    for (const Fpga& declared : declared_)
        report.push_back(examine(declared, present));
    return report;
}

} // namespace mortise::fpga
