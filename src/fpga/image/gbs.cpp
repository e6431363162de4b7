// Intel's .gbs: a magic string, the length of some JSON, the JSON, and the bitstream.
#include "fpga/image/formats.hpp"

#include <nlohmann/json.hpp>

namespace mortise::fpga {
namespace {

using Json = nlohmann::json;

constexpr std::size_t json_start = gbs_magic.size() + 4;
constexpr std::size_t signature_size = 1024;
constexpr int deepest_json = 32;

std::uint32_t number_at(std::string_view bytes, std::size_t offset) {
    std::uint32_t number = 0;
    if (bytes.size() < offset + sizeof number)
        throw Error("it is cut short within its header; copy it again");
    std::memcpy(&number, bytes.data() + offset, sizeof number);
    return number;
}

std::string text_at(const Json& json, const char* pointer) {
    const Json::json_pointer place(pointer);
    return json.contains(place) && json.at(place).is_string() ? json.at(place).get<std::string>()
                                                              : "";
}

Json parse_metadata(std::string_view text) {
    const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        if (depth > deepest_json)
            throw Error("its metadata is nested deeper than the limit of {}", deepest_json);
        return true;
    };
    return Json::parse(text.substr(0, text.find('\0')), limit_depth, false);
}

/// The authentication block says what it signs, whatever the JSON before it claims.
void check_signed_payload(std::string_view payload, std::uint64_t size, Image& image) {
    constexpr std::uint32_t accelerator_update = 0x0002; // content 2, and no key operation
    if ((number_at(payload, 8) & 0xffffU) != accelerator_update)
        image.objection = flash_objection;
    else if (const std::uint64_t needed = signature_size + number_at(payload, 4); size < needed)
        throw Error(
            "it is cut short: its signature covers {} bytes, and {} are there; copy it again",
            needed, size);
}

} // namespace

Image read_gbs(std::string_view head, std::uint64_t size) {
    const std::uint64_t payload_start =
        json_start + std::uint64_t{number_at(head, gbs_magic.size())};
    if (size <= payload_start)
        throw Error("it is cut short: it has {} bytes, and its bitstream starts only after {}; "
                    "copy it again",
                    size, payload_start);
    if (payload_start + signature_size > gbs_head_size)
        throw Error("its metadata is longer than the limit of {} bytes",
                    gbs_head_size - signature_size);

    const Json json = parse_metadata(head.substr(json_start, payload_start - json_start));
    Image image{
        .target = {Vendor::intel, {normal_id(text_at(json, "/afu-image/interface-uuid"))}},
        .id = normal_id(text_at(json, "/afu-image/accelerator-clusters/0/accelerator-type-uuid")),
        .name = text_at(json, "/afu-image/accelerator-clusters/0/name")};
    if (image.target.shell.interface_id.empty() || image.id.empty())
        throw Error(
            "its metadata is damaged, or lacks an interface id or an AFU id; build it again");
    if (image.id == std::string(32, 'f') || image.id == std::string(32, '0'))
        image.objection = "its AFU id is that of a sick or blank card: give it another";

    const std::string_view payload = head.substr(payload_start);
    image.is_signed = json.contains("signature") || payload.starts_with(signature_magic);
    if (payload.starts_with(signature_magic))
        check_signed_payload(payload, size - payload_start, image);
    return image;
}

} // namespace mortise::fpga
