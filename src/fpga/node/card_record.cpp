#include "fpga/node/card_record.hpp"

#include "fpga/image/store.hpp"
#include "os/process.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace mortise::fpga {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FailedLoad, image, digest, uid, message, hung)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CardRecord, image, digest, loaded_id, proven, job,
                                                has_started, uid, owner, last_used, loads, skips,
                                                too_hot, last_fault, failed_load, failure,
                                                failed_at, tried_at)

void CardRecord::add_owner(std::uint32_t user) {
    if (user != no_user)
        owner = owner == no_user || owner == user ? user : several_users;
}

CardSpool::CardSpool(const std::filesystem::path& spool, const std::string& pci)
    : start_(spool / pci) {
    if (std::filesystem::create_directories(spool))
        std::filesystem::permissions(spool, std::filesystem::perms::owner_all);
}

CardRecord CardSpool::recall() const try {
    const Json json = Json::parse(std::ifstream(file(".json")));
    auto record = json.get<CardRecord>();
    if (!json.contains(
            "owner")) { // an older record, which names no user for a job without an image
        record.has_started = record.job != 0;
        if (record.digest.empty() ? record.last_used > 0 : names_a_file(record.image))
            record.owner = record.digest.empty() ? several_users : record.uid;
    }
    if (json.at("boot") == boot_id())
        return record;
    if (!record.digest.empty())
        record.add_owner(record.uid);
    return {.proven = record.proven, .uid = record.uid, .owner = record.owner};
} catch (const Json::exception&) {
    return {};
}

void CardSpool::keep(const CardRecord& record) const {
    Json json = record;
    json["boot"] = boot_id();
    write_file(file(".json"), json.dump(-1, ' ', true, Json::error_handler_t::replace));
}

} // namespace mortise::fpga
