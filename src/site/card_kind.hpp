// A kind of FPGA card that the site declares, with commands of its own.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace mortise {

/// A program and its arguments, which may hold placeholders such as {pci}. Empty for none.
using CardCommand = std::vector<std::string>;

struct CardKind {
    std::string name;                 ///< the type of its cards
    std::vector<std::string> pci_ids; ///< "10ee:50b4", in which ? stands for any digit
    std::vector<std::string> files;
    std::string extension; ///< of its images
    CardCommand load;
    CardCommand reset;
    CardCommand health;
    CardCommand clear;
    bool reset_unloads = false;

    // Patterns for what `health` prints. The last two may be empty.
    std::string healthy;
    std::string loaded_id;
    std::string temperature;
    std::string blank_id; ///< what `loaded_id` finds on a card that holds no user's design

    /// Whether an image file holds only the id of a design that is kept elsewhere.
    [[nodiscard]] bool loads_by_id() const;
    bool operator==(const CardKind&) const = default;
};

/// Null if there is none.
const CardKind* find_card_kind(const std::vector<CardKind>& kinds, std::string_view type);

using Placeholders = std::map<std::string, std::string, std::less<>>;

/// Those of a card. `index` counts the cards of its type, by address.
Placeholders placeholders_of(const std::string& root, const std::string& type,
                             const std::string& pci, unsigned index);

/// Throws if the text has a placeholder that `values` lacks.
std::string filled_in(std::string_view text, const Placeholders& values);

} // namespace mortise
