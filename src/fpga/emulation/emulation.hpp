// Cards that exist only as a tree shaped like /sys and /dev, with stand-ins for the vendors' tools.
#pragma once

#include "site/site.hpp"

#include <filesystem>

namespace mortise::fpga {

/// Gives each card that has no PCI address one that no other has.
void assign_addresses(std::vector<Fpga>& cards);

/// Makes the tree below `root`, with links to `tool` in its bin. Returns the cards with their
/// files.
std::vector<Fpga> emulate_cards(const std::filesystem::path& root, std::vector<Fpga> cards,
                                const std::filesystem::path& tool,
                                const std::vector<CardKind>& kinds = {});

/// One card of such a tree.
class EmulatedCard {
public:
    /// The last, "none", ends all the others.
    static constexpr std::array<std::string_view, 11> faults{
        "sick",          "hot",         "gone",       "errors",
        "kernel-hangs",  "load-fails",  "load-hangs", "load-does-nothing",
        "reset-refused", "reset-hangs", "none"};

    /// Throws if the tree has no such card.
    EmulatedCard(std::filesystem::path root, std::string pci);

    void inject(std::string_view fault) const;
    /// The last fault that was injected, for a tool to act on. Empty if there was none.
    [[nodiscard]] std::string tool_fault() const;

    [[nodiscard]] bool is_in_bad_state() const;
    void set_loaded_id(const std::string& id) const;
    void clear_errors() const;

private:
    [[nodiscard]] std::filesystem::path device() const;
    void set(const char* property, const std::string& value) const;

    std::filesystem::path root_;
    std::string pci_;
};

} // namespace mortise::fpga
