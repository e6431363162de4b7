#include "site/fpga_reader.hpp"

#include "util/pattern.hpp"
#include "util/strings.hpp"

namespace mortise {
namespace {

std::string one_line(const std::string& text) {
    if (printable(text) != text)
        throw Error("{} has a control character: write it on one line", quote(text));
    return text;
}

/// `own` are the placeholders that it may have beside a card's.
CardCommand read_command(const Field& field, std::initializer_list<const char*> own = {}) {
    Placeholders known = placeholders_of("", "", "", 0);
    for (const char* name : own)
        known[name];
    CardCommand command;
    for (const Field& word : field.items()) {
        command.push_back(word.parse(one_line));
        (void)word.parse([&](const std::string& text) { return filled_in(text, known); });
    }
    if (command.empty() || command[0].empty() ||
        command[0].find_first_of(command[0].starts_with('/') ? " {" : " {/") != std::string::npos)
        field.fail(fmt::format(R"({} is no program: give its name or absolute path and then each )"
                               R"(argument, as in ["tool", "-d", "{{pci}}"]. No shell reads it)",
                               quote(command.empty() ? "" : command[0])));
    return command;
}

std::string pci_id(const std::string& text) {
    std::vector<std::string_view> parts;
    const std::string lower = lower_case(text);
    for (const std::string_view part : split(lower, ":[] "))
        parts.push_back(part.substr(part.starts_with("0x") ? 2 : 0));
    std::string id = joined(parts, ":");
    if (!first_match("^[0-9a-f]{4}(:[0-9a-f?]{4}){1,2}$", id))
        throw Error(R"({} is not a PCI id as `lspci -n` prints it, such as "10ee:50b4")",
                    quote(text));
    return id;
}

std::string device_file(const std::string& text) {
    if (!filled_in(plain_path(text), placeholders_of("", "", "", 0)).starts_with("/dev/"))
        throw Error("{} is not a device file: Slurm can fence only those in /dev", quote(text));
    return text;
}

std::string extension(const std::string& text) {
    return (text.starts_with('.') ? "" : ".") + lower_case(checked_word(text));
}

std::string pattern(const std::string& text) {
    first_match(one_line(text), "");
    return text;
}

template <typename Parser>
std::vector<std::string> read_some(const Field& list, Parser parser) {
    std::vector<std::string> values;
    for (const Field& item : list.items())
        values.push_back(item.parse(parser));
    if (values.empty())
        list.fail("is empty: give at least one");
    return values;
}

CardKind read_kind(const Field& table) {
    const Section entry(table,
                        {"pci_ids", "files", "extension", "load", "reset", "reset_unloads",
                         "health", "healthy", "loaded_id", "blank_id", "temperature", "clear"});
    const Field load = entry.require("load", R"(["tool", "load", "{pci}", "{image}"])");
    CardKind kind{.name = table.key_as_word(),
                  .pci_ids = read_some(entry.require("pci_ids", R"(["10ee:50b4"])"), pci_id),
                  .files =
                      read_some(entry.require("files", R"(["/dev/card{index}"])"), device_file),
                  .extension = entry.require("extension", R"(".bit")").parse(extension),
                  .load = read_command(load, {"image", "id"}),
                  .reset = read_command(entry.require("reset", R"(["tool", "reset", "{pci}"])")),
                  .health = read_command(entry.require("health", R"(["tool", "status", "{pci}"])")),
                  .healthy = entry.require("healthy", R"("READY")").parse(pattern)};
    if (joined(kind.load, " ").find("{image}") == std::string::npos && !kind.loads_by_id())
        load.fail("does not say what to load: add {image} or {id}");
    if (const auto clear = entry.find("clear"))
        kind.clear = read_command(*clear);
    if (const auto unloads = entry.find("reset_unloads"))
        kind.reset_unloads = unloads->flag();
    if (const auto id = entry.find("loaded_id"))
        kind.loaded_id = id->parse(pattern);
    if (const auto id = entry.find("blank_id"))
        kind.blank_id = id->parse(one_line);
    if (const auto temperature = entry.find("temperature"))
        kind.temperature = temperature->parse(pattern);
    return kind;
}

std::vector<CardKind> read_kinds(const std::vector<Field>& tables) {
    std::vector<CardKind> kinds;
    for (const Field& table : tables) {
        CardKind kind = read_kind(table);
        if (const auto other = std::ranges::find(kinds, kind.extension, &CardKind::extension);
            other != kinds.end())
            table.fail(fmt::format(R"({} also has images that end in {}: give one of them a )"
                                   R"(longer extension, such as ".{}{}")",
                                   other->name, kind.extension, kind.name, kind.extension));
        kinds.push_back(std::move(kind));
    }
    std::ranges::sort(kinds, {}, &CardKind::name);
    return kinds;
}

} // namespace

FpgaSettings read_fpga_settings(const Field& table, const std::filesystem::path& folder) {
    const Section entry(table, {"user_images", "store", "blank", "clear", "max_temperature",
                                "load_timeout", "tools", "spool", "root", "kinds"});
    FpgaSettings settings{.kinds = read_kinds(entry.entries("kinds"))};
    if (const auto allowed = entry.find("user_images"))
        settings.user_images = allowed->flag();
    if (const auto store = entry.find("store"))
        settings.store = store->path(folder);
    if (const auto blank = entry.find("blank"))
        settings.blank = blank->word();
    if (const auto clear = entry.find("clear"))
        settings.clear = read_command(*clear);
    if (const auto limit = entry.find("max_temperature"))
        settings.max_temperature = limit->number(30, 150);
    if (const auto limit = entry.find("load_timeout"))
        settings.load_timeout = limit->parse(parse_duration);
    for (const auto& [key, value] :
         {std::pair("tools", &settings.tools), std::pair("spool", &settings.spool),
          std::pair("root", &settings.root)})
        if (const auto path = entry.find(key))
            *value = path->parse(plain_path);
    return settings;
}

void assign_card_kinds(const Field& root, Site& site) {
    for (NodeGroup& group : site.groups)
        for (Fpga& card : group.hardware.fpgas)
            if (find_card_kind(site.fpga.kinds, card.type) != nullptr) {
                card.vendor = Vendor::other;
                card.shell = {.platform = card.type};
            } else if (card.vendor == Vendor::other) {
                root.fail(fmt::format("node {} has a card of no known kind: add [fpga.kinds.{}]",
                                      group.names.front(), card.type));
            }
}

} // namespace mortise
