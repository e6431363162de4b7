// What a node remembers of a card, which itself reports only an id that many builds share.
#pragma once

#include "os/posix.hpp"

namespace mortise::fpga {

inline constexpr std::uint32_t no_user = UINT32_MAX;
/// Owns a card that may hold parts of two users' designs.
inline constexpr std::uint32_t several_users = no_user - 1;

/// The last load that failed, of which the spool keeps a copy until the card is cleared of it.
struct FailedLoad {
    std::string image; ///< empty if there is none
    std::string digest;
    std::uint32_t uid = no_user;
    std::string message;
    bool hung = false;
};

struct CardRecord {
    std::string image;     ///< a name in the store or a user's file; empty if it is unknown
    std::string digest;    ///< of that image
    std::string loaded_id; ///< what the card said then
    std::string proven;    ///< the last image of the store that it took

    std::uint32_t job = 0;         ///< which has the card now
    bool has_started = false;      ///< a step of that job has had it
    std::uint32_t uid = no_user;   ///< the last to have it, whose data its memory may hold
    std::uint32_t owner = no_user; ///< of the private design that it may hold
    std::uint64_t last_used = 0;
    unsigned loads = 0;
    unsigned skips = 0; ///< of a load, since the card had the image

    bool too_hot = false;
    std::string last_fault; ///< what it reported when it was last examined
    FailedLoad failed_load;
    std::string failure; ///< why it is out of service, whatever it reports
    std::uint64_t failed_at = 0;
    std::uint64_t tried_at = 0;

    void forget_image() { image = digest = loaded_id = ""; }
    void add_owner(std::uint32_t user);
};

/// One card's files in the node's spool.
class CardSpool {
public:
    CardSpool(const std::filesystem::path& spool, const std::string& pci);

    [[nodiscard]] std::filesystem::path file(const char* extension) const {
        return start_ + extension;
    }

    /// A reboot leaves only whose design and data may have outlasted it.
    [[nodiscard]] CardRecord recall() const;
    void keep(const CardRecord& record) const;

private:
    std::string start_;
};

} // namespace mortise::fpga
