// What a node remembers of a card, which itself reports only an id that many builds share.
#pragma once

#include "hardware/cards.hpp"
#include "os/posix.hpp"

namespace mortise::fpga {

struct LoadedImage {
    std::string image;     ///< the value of --fpga-image; empty if the content is unknown
    std::string digest;    ///< of what was loaded
    std::string loaded_id; ///< what the card said then
    std::uint32_t job = 0; ///< the last to ask for this image
    std::uint32_t uid = 0; ///< its user
    std::uint64_t last_used = 0;
    bool too_hot = false;
    unsigned loads = 0;
    unsigned skips = 0; ///< of a load, since the card had the image

    void forget_image() {
        image = digest = loaded_id = "";
        job = 0;
    }
};

/// One card's file in the node's spool. Anything that changes the card holds its lock.
class LoadedImageFile {
public:
    LoadedImageFile(const std::filesystem::path& spool, const std::string& pci);

    /// Empty if somebody else holds the lock for longer than `patience`.
    [[nodiscard]] Descriptor lock(std::chrono::seconds patience) const;

    /// A reboot, or a file that cannot be read, leaves nothing known.
    [[nodiscard]] LoadedImage recall() const;
    void keep(const LoadedImage& memory) const;

private:
    std::filesystem::path file_;
};

} // namespace mortise::fpga
