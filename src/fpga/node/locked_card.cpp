#include "fpga/node/locked_card.hpp"

namespace mortise::fpga {
namespace {

/// A card that was too hot returns this many degrees below the limit, so that it does not flap.
constexpr unsigned cooling_margin = 5;

[[noreturn]] void fail_load(const std::string& pci, std::string_view problem) {
    CardFailure failure("after loading, card {} {}", pci, problem);
    failure.may_be_the_image = true;
    throw CardFailure(std::move(failure));
}

} // namespace

LockedCard::LockedCard(const CardNode& node, Fpga declared, std::chrono::seconds patience)
    : node_(&node), declared_(std::move(declared)), spool_(node.settings.spool, declared_.pci),
      lock_(node.lock(spool_, patience)), record_(spool_.recall()) {}

Card LockedCard::look() {
    Card card = node_->find(declared_.pci).value_or(Card{.fpga = declared_, .fault = "is gone"});
    if (card.fault.empty())
        node_->tools.ask_health(card);
    if (card.fault.empty() && card.is_blank() && !record_.has_started)
        record_.owner = no_user;
    return card;
}

Card LockedCard::read() {
    Card card = look();
    if (!card.fault.empty())
        throw CardFailure("card {} {}", declared_.pci, card.fault);
    return card;
}

/// For commands that may mend a fault.
Card LockedCard::present_card() const {
    const auto card = node_->find(declared_.pci);
    if (!card || (card->driver == Driver::declared && !card->fault.empty()))
        throw CardFailure("card {} {}", declared_.pci, card ? card->fault : "is gone");
    return *card;
}

std::string LockedCard::objection(const Card& card) {
    const unsigned limit = node_->settings.max_temperature;
    record_.too_hot = card.temperature.value_or(0) > limit - (record_.too_hot ? cooling_margin : 0);
    if (!card.fault.empty())
        return card.fault;
    if (record_.too_hot)
        return fmt::format("is hotter than {} C", limit);
    if (fits({declared_.vendor, declared_.shell}, card.fpga) == false)
        return fmt::format("has shell {}, and the site file says {}", card.fpga.shell.text(),
                           declared_.shell.text());
    return record_.failure.empty() ? "" : "is out of service: " + record_.failure;
}

bool LockedCard::users_can_program(const Card& card) const {
    using std::filesystem::path;
    using std::filesystem::perms;
    // A declared card's files may do anything.
    return std::ranges::any_of(
        card.programming_file.empty() ? card.fpga.files : std::vector{card.programming_file},
        [&](const std::string& file) {
            const perms rights =
                status(node_->settings.root / path(file).relative_path()).permissions();
            return (rights & (perms::group_write | perms::others_write)) != perms::none;
        });
}

void LockedCard::forget_image(const Card& card) {
    if (!record_.digest.empty() && users_can_program(card) && record_.owner == no_user)
        record_.add_owner(record_.uid);
    record_.forget_image();
}

void LockedCard::take_out_of_service(const std::string& reason) {
    if (record_.failure.empty()) {
        record_.failure = reason;
        record_.failed_at = record_.tried_at = now_in_milliseconds();
    }
    save();
}

void LockedCard::reset() try {
    const Card before = present_card();
    const bool unloads = node_->tools.reset_unloads(before);
    if (unloads)
        forget_image(before);
    save();
    node_->tools.reset(before);
    const Card after = read();
    if (after.has_errors || (unloads && !after.loaded_id.empty()))
        throw CardFailure("after a reset, card {} still has its {}", declared_.pci,
                          after.has_errors ? "errors" : "image");
    if (unloads && !record_.has_started)
        record_.owner = no_user;
    save();
} catch (const CardFailure& failure) {
    take_out_of_service(failure.what());
    throw;
}

void LockedCard::clear() try {
    node_->tools.clear(present_card());
    if (read().loaded_id != record_.loaded_id) // the command has loaded a design of its own
        record_.forget_image();
    save();
} catch (const CardFailure& failure) {
    take_out_of_service(failure.what());
    throw;
}

void LockedCard::load(const Load& load) {
    // Over the same id, XRT skips a load, and no card could show that one did nothing.
    const Card card = read();
    const std::string& id = load.build.image.id;
    const bool would_look_alike =
        !card.is_blank() && (!card.shows_loaded_id || card.loaded_id.find(id) != std::string::npos);
    const std::string& blank = node_->settings.blank;
    if (card.has_errors || (would_look_alike && node_->tools.reset_unloads(card)))
        reset();
    if (would_look_alike && card.shows_loaded_id && !node_->tools.reset_unloads(card) &&
        !blank.empty() && load.image != blank)
        if (const auto build = node_->store().build_for(blank, card.fpga))
            write({*build, blank});
    write(load);
}

void LockedCard::check_loaded(const Load& load, const Card& card) const {
    if (!card.fault.empty())
        fail_load(declared_.pci, card.fault);
    const bool is_the_blank = load.image == node_->settings.blank;
    if (!card.shows_loaded_id || (is_the_blank && card.is_blank())) // Agilex shows none
        return;
    const CardKind* kind = node_->tools.kind_of(card);
    const bool must_look_blank = is_the_blank && kind != nullptr && !kind->blank_id.empty();
    const std::string& id = load.build.image.id;
    if (card.is_blank() || must_look_blank || (!id.empty() && card.loaded_id != id))
        fail_load(declared_.pci, card.is_blank() ? "reports the id of a blank card"
                                                 : "reports the id of another image");
}

void LockedCard::write(const Load& load) try {
    const Card before = present_card();
    const std::uint32_t owner = names_a_file(load.image) ? load.uid : no_user;
    forget_image(before);
    record_.add_owner(owner);
    save();
    node_->tools.load(before, load.build);
    const Card after = look();
    check_loaded(load, after);

    record_.image = load.image;
    record_.digest = load.build.digest;
    record_.loaded_id = after.loaded_id;
    record_.owner = owner;
    if (owner == no_user)
        record_.proven = load.image;
    ++record_.loads;
    if (record_.failure.empty())
        drop_failed_load();
    save();
} catch (CardFailure& failure) {
    failure.digest = load.build.digest;
    record_.add_owner(names_a_file(load.image) ? load.uid : no_user);
    if (!failure.may_be_the_image)
        take_out_of_service(failure.what());
    keep_failed_load(load, failure);
    throw;
}

void LockedCard::keep_failed_load(const Load& load, const CardFailure& failure) {
    const std::filesystem::path folder = spool_.file(".failed");
    if (load.build.file.parent_path() != folder) {
        remove_all(folder);
        create_directory(folder);
        copy_file(load.build.file, folder / ("image" + load.build.image.extension));
    }
    record_.failed_load = {load.image, load.build.digest, load.uid, failure.what(), failure.hung};
    save();
}

std::optional<Load> LockedCard::failed_load() const {
    const FailedLoad& failed = record_.failed_load;
    std::error_code removed;
    const std::filesystem::directory_iterator copy(spool_.file(".failed"), removed);
    if (failed.image.empty() || copy == std::filesystem::directory_iterator())
        return std::nullopt;
    const Image image = read_image(Bytes(open_for_reading(copy->path())), copy->path().string(),
                                   node_->settings.kinds);
    return Load{{copy->path(), failed.digest, image}, failed.image, failed.uid};
}

void LockedCard::drop_failed_load() {
    record_.failed_load = {};
    remove_all(spool_.file(".failed"));
    save();
}

} // namespace mortise::fpga
