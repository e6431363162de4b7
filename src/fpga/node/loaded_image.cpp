#include "fpga/node/loaded_image.hpp"

#include "os/process.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace mortise::fpga {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadedImage, image, digest, loaded_id, job, uid, last_used,
                                   too_hot, loads, skips)

LoadedImageFile::LoadedImageFile(const std::filesystem::path& spool, const std::string& pci)
    : file_(spool / (pci + ".json")) {
    if (std::filesystem::create_directories(spool))
        std::filesystem::permissions(spool, std::filesystem::perms::owner_all);
}

Descriptor LoadedImageFile::lock(std::chrono::seconds patience) const {
    Descriptor held;
    wait_until([&] { return static_cast<bool>(held = try_lock(file_.string() + ".lock")); },
               patience);
    return held;
}

LoadedImage LoadedImageFile::recall() const try {
    const Json json = Json::parse(std::ifstream(file_));
    return json.at("boot") == boot_id() ? json.get<LoadedImage>() : LoadedImage{};
} catch (const Json::exception&) {
    return {};
}

void LoadedImageFile::keep(const LoadedImage& memory) const {
    Json json = memory;
    json["boot"] = boot_id();
    write_file(file_, json.dump(-1, ' ', true, Json::error_handler_t::replace));
}

} // namespace mortise::fpga
