// mortise fpga inspect, add, list and remove.
#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "cli/locate.hpp"
#include "cli/table.hpp"
#include "fpga/image/store.hpp"
#include "site/site_file.hpp"

#include <nlohmann/json.hpp>

namespace mortise::cli {
namespace {

fpga::Store open_store() {
    const std::filesystem::path site_file = find_site_file();
    return {load_site(site_file), site_file};
}

Json as_json(const fpga::Build& build) {
    const fpga::Image& image = build.image;
    return {{"format", image.extension.substr(1)},
            {"interface_id", text_or_null(image.target.shell.interface_id)},
            {"platform", text_or_null(image.target.shell.platform)},
            {"afu_id", text_or_null(image.id)},
            {"title", text_or_null(image.name)},
            {"signed", image.is_signed},
            {"sections", image.sections},
            {"sha256", build.digest},
            {"objection", text_or_null(image.objection)}};
}

} // namespace

void inspect_command(const std::string& file, const std::filesystem::path& site_file, bool json) {
    const auto kinds = site_file.empty() ? std::vector<CardKind>{} : load_card_kinds(site_file);
    const Json facts = fpga::about_image(file, [&] {
        const Descriptor opened = fpga::open_for_reading(file);
        const fpga::Image image = fpga::read_image(fpga::Bytes(opened), file, kinds);
        return as_json({file, fpga::digest_of(fpga::Bytes(opened)), image});
    });
    if (json) {
        print_json(facts);
        return;
    }
    std::vector<Row> rows;
    for (const auto& fact : facts.items())
        if (!fact.value().empty())
            rows.push_back({{fact.key(), Tone::heading},
                            {fact.value().is_string() ? fact.value().get<std::string>()
                                                      : fact.value().dump()}});
    print_table(rows);
}

void add_command(const std::string& name, const std::string& file) {
    const fpga::Build build = open_store().add(name, file);
    fmt::print(stderr, "mortise: --fpga-image={} now has a build for shell {}\n", name,
               build.image.target.shell.text());
}

void list_command(bool json) {
    const fpga::Store store = open_store();
    Json list = Json::array();
    std::vector<Row> rows{heading({"NAME", "FORMAT", "SHELL", "SHA-256"})};
    for (const std::string& name : store.names())
        for (const fpga::Build& build :
             fpga::about_image(name, [&] { return store.builds(name); })) {
            Json entry = {{"name", name}};
            entry.update(as_json(build));
            list.push_back(entry);
            rows.push_back({{name},
                            {entry["format"]},
                            {build.image.target.shell.text()},
                            {build.digest.substr(0, 12)}});
        }
    if (json)
        print_json(list);
    else
        print_table(rows);
}

void remove_command(const std::string& name, const std::string& shell) {
    open_store().remove(name, shell);
}

} // namespace mortise::cli
