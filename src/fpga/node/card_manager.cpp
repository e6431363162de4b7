#include "fpga/node/card_manager.hpp"

#include "fpga/node/handover.hpp"

#include <algorithm>

namespace mortise::fpga {
namespace {

using namespace std::chrono_literals;

/// Whoever holds a card runs at most so many commands on it.
constexpr int most_commands = 6;

/// The builds of a step's image. A user's file is a copy, which lives as long as this.
class StepImage {
public:
    StepImage(const CardNode& node, const Step& step) : step_(&step) {
        if (!names_a_file(step.image)) {
            builds_ = node.store().builds(step.image);
            return;
        }
        check_files_allowed(node.site);
        copy_.emplace(node.settings.spool)
            .copy_as(step.user, step.image, node.settings.load_timeout, node.is_cancelled);
        const Image image = read_loadable_image(copy_->bytes(), step.image, node.settings.kinds);
        copy_->add_extension(image.extension);
        builds_ = {{copy_->path(), digest_of(copy_->bytes()), image}};
    }

    [[nodiscard]] Load load_for(const Card& card) const {
        std::vector<std::string> shells;
        for (const Build& build : builds_) {
            if (fits(build.image.target, card.fpga) == true)
                return {build, step_->image, step_->user.uid};
            shells.push_back(build.image.target.shell.text());
        }
        throw Error("it is built for shell {}, but card {} has {}: rebuild it for that",
                    fmt::join(shells, " or "), card.fpga.pci, card.fpga.shell.text());
    }

private:
    const Step* step_;
    std::optional<StagedFile> copy_;
    std::vector<Build> builds_;
};

bool is_in_use(const LockedCard& card) {
    return !try_lock(card.spool().file(".use"));
}

bool is_new_to(LockedCard& card, const Step& step) {
    return card.record().job != step.job || !card.record().has_started;
}

/// A job's later steps find its cards as it left them, unless another step has named an image.
bool needs_image(LockedCard& card, const Step& step) {
    return !step.image.empty() && (step.names_image || is_new_to(card, step) ||
                                   (card.record().image != step.image && !is_in_use(card)));
}

void provide(LockedCard& card, const Load& load) {
    CardRecord& record = card.record();
    const Card state = card.read();
    const bool holds_it = record.digest == load.build.digest && record.loaded_id == state.loaded_id;
    if (is_in_use(card)) {
        if (!holds_it)
            throw Error("another step is using card {} with another image: wait for that step, or "
                        "give this one a card of its own",
                        state.fpga.pci);
    } else if (holds_it && !state.has_errors) {
        ++record.skips;
        record.image = load.image;
        record.owner = names_a_file(load.image) ? load.uid : no_user;
    } else {
        card.load(load);
    }
}

/// The job may program the card itself.
void leave_to_job(LockedCard& card) {
    CardRecord& record = card.record();
    const Card state = card.read();
    if (card.users_can_program(state)) {
        record.forget_image();
        record.add_owner(record.uid);
    }
    if (record.loaded_id != state.loaded_id)
        record.forget_image();
    record.loaded_id = state.loaded_id;
}

/// Returns whether anything has changed.
bool prepare_card(LockedCard& card, const Step& step, const std::optional<StepImage>& image) {
    const bool is_new = is_new_to(card, step);
    const auto load = image && needs_image(card, step) ? std::optional(image->load_for(card.read()))
                                                       : std::nullopt;
    if (is_new)
        hand_over(card, step.user.uid, load.has_value());
    if (load)
        provide(card, *load);
    else if (is_new)
        leave_to_job(card);
    else
        return false;
    card.record().has_started = true;
    card.record().last_used = now_in_milliseconds();
    card.save();
    return true;
}

CardReport report_on(LockedCard& card) {
    CardRecord& record = card.record();
    CardReport report{.card = card.declared()};
    report.card.files.clear();
    // A card that is being loaded or reset says anything.
    std::string loaded_id = record.loaded_id;
    if (const auto seen = card.node().find(report.card.pci))
        report.card.shell = seen->fpga.shell;
    if (card) {
        const Card state = card.look();
        if (state.fault.empty() && !record.digest.empty() && record.loaded_id != state.loaded_id) {
            record.add_owner(record.has_started ? record.uid : no_user);
            record.forget_image();
        }
        loaded_id = state.loaded_id;
        report.temperature = state.temperature;
        record.last_fault = card.objection(state);
        card.save();
    }
    report.fault = record.last_fault.empty() && !record.failure.empty()
                       ? "is out of service: " + record.failure
                       : record.last_fault;
    if (record.owner == no_user) {
        report.image = record.image;
        report.loaded_id = loaded_id;
    }
    report.is_private = record.owner != no_user && (!loaded_id.empty() || !record.digest.empty());
    report.digest = record.digest;
    report.failed_digest = record.failed_load.digest;
    report.last_used = record.last_used;
    report.loads = record.loads;
    report.skips = record.skips;
    return report;
}

} // namespace

/// In Slurm's order, so that steps cannot deadlock.
std::vector<Fpga> CardManager::cards_of(const Step& step) const {
    std::vector<std::string> unknown = step.cards;
    std::vector<Fpga> cards;
    for (const Fpga& card : node_.cards)
        if (std::erase(unknown, card.pci) > 0) {
            cards.push_back(card);
            for (const std::string& twin : node_.find(card.pci).value_or(Card{}).twins)
                std::erase(unknown, twin);
        }
    if (!unknown.empty())
        throw CardFailure("card {} is gone, or is not in the site file", unknown.front());
    return cards;
}

std::vector<LockedCard> CardManager::lock_cards(const Step& step) const {
    std::vector<LockedCard> cards;
    for (const Fpga& card : cards_of(step))
        if (!cards.emplace_back(node_, card, most_commands * node_.settings.load_timeout))
            throw Error("card {} is still being loaded or reset", card.pci);
    return cards;
}

Prepared CardManager::prepare(const Step& step) const {
    bool is_first_use = true;
    try {
        std::vector<LockedCard> cards = lock_cards(step);
        is_first_use =
            std::ranges::any_of(cards, [&](LockedCard& card) { return is_new_to(card, step); });
        for (LockedCard& card : cards)
            if (is_new_to(card, step))
                admit(card, step.job);
        std::optional<StepImage> image;
        if (std::ranges::any_of(cards, [&](LockedCard& card) { return needs_image(card, step); }))
            image.emplace(node_, step);
        Prepared prepared;
        for (LockedCard& card : cards) {
            prepared.has_news = prepare_card(card, step, image) || prepared.has_news;
            if (!step.is_script)
                prepared.in_use.push_back(try_lock(card.spool().file(".use"), Lock::shared));
        }
        return prepared;
    } catch (CardFailure& failure) {
        failure.is_first_use = is_first_use;
        throw;
    }
}

void CardManager::claim(const Step& job) const try {
    for (LockedCard& card : lock_cards(job)) {
        admit(card, job.job);
        hand_over(card, job.user.uid, false);
    }
} catch (CardFailure& failure) {
    failure.is_first_use = true;
    throw;
}

void CardManager::release(const Step& job, const LoadedElsewhere& is_loaded_elsewhere) const {
    for (const Fpga& declared : node_.cards) {
        if (std::ranges::count(job.cards, declared.pci) == 0)
            continue;
        LockedCard card(node_, declared, most_commands * node_.settings.load_timeout);
        if (!card || (card.record().job != job.job && card.record().job != 0))
            continue;
        try {
            fpga::release(card);
            judge(card, is_loaded_elsewhere);
        } catch (const CardFailure&) {
            continue; // its record has the reason
        }
    }
}

bool CardManager::try_failed_cards(const LoadedElsewhere& is_loaded_elsewhere) const {
    bool found = false;
    for (const Fpga& declared : node_.cards) {
        LockedCard card(node_, declared, 0s);
        if (!card || (card.record().failure.empty() && card.record().failed_load.image.empty()))
            continue;
        found = true;
        try_again(card);
        judge(card, is_loaded_elsewhere);
    }
    return found;
}

Descriptor CardManager::lock_report() const {
    return node_.lock(CardSpool(node_.settings.spool, "report"), 10s);
}

NodeReport CardManager::examine() const {
    NodeReport report;
    for (const Fpga& declared : node_.cards) {
        LockedCard card(node_, declared, 0s);
        report.push_back(report_on(card));
    }
    return report;
}

} // namespace mortise::fpga
