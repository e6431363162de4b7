#include "pbs/core/options.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/resources.hpp"
#include "pbs/core/values.hpp"
#include "util/strings.hpp"

#include <algorithm>
#include <array>

namespace mortise::pbs {
namespace {

constexpr std::size_t longest_name = 256;

const std::map<char, const char*> texts{
    {'A', attribute::account},     {'C', attribute::prefix},      {'d', attribute::start_folder},
    {'e', attribute::error_path},  {'F', attribute::arguments},   {'M', attribute::mail_users},
    {'o', attribute::output_path}, {'q', attribute::destination}, {'S', attribute::shell},
    {'P', attribute::project},     {'u', attribute::users},       {'v', attribute::variables},
    {'w', attribute::work_folder}};

const std::map<char, const char*> flags{
    {'E', attribute::whole_nodes}, {'f', attribute::fault_tolerant}, {'I', attribute::interactive},
    {'n', attribute::whole_nodes}, {'V', attribute::export_all},     {'x', attribute::command},
    {'z', attribute::quiet}};

const std::map<char, std::string_view> refusals{
    {'D', "a job cannot have another root: run a container in its script"},
    {'L', "ask for sockets with -l blocks=N, and for the rest with -l nodes"},
    {'T', "there are no job prologues: call it from the script"},
    {'X', "X11 is not forwarded: use salloc --x11"}};

std::string one_of(const std::string& value, std::initializer_list<std::string_view> choices) {
    if (std::ranges::count(choices, value) == 0)
        throw Failure(Code::bad_value, "{} is none of {}", quote(value), fmt::join(choices, ", "));
    return value;
}

bool is_true(const std::string& value) {
    return one_of(lower_case(value), {"true", "false"}) == "true";
}

/// "a=1,b=x,y" as names and values. An item without a name continues the one before.
std::vector<std::pair<std::string, std::string>> named_values(std::string_view text) {
    std::vector<std::pair<std::string, std::string>> list;
    for (const std::string_view item : split(text, ",")) {
        const auto equals = item.find('=');
        if (equals != std::string_view::npos)
            list.emplace_back(lower_case(trim(item.substr(0, equals))),
                              trim(item.substr(equals + 1)));
        else if (!list.empty())
            list.back().second += fmt::format(",{}", trim(item));
        else
            throw Failure(Code::bad_value, "{} is not NAME=VALUE", quote(item));
    }
    return list;
}

void read_resource_list(std::string_view text, Attributes& attributes) {
    Attributes list;
    for (const std::string_view item : split(text, ",")) {
        // A name alone is a flag of the site's, such as NCI's wd.
        const bool is_flag = item.find('=') == item.npos &&
                             std::ranges::count(builtin_resources(), lower_case(trim(item))) == 0;
        const auto [name, value] = named_values(std::string(item) + (is_flag ? "=true" : ""))[0];
        if (value.empty() || name.empty() ||
            name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos)
            throw Failure(Code::bad_value, "{} is not NAME=VALUE",
                          quote(fmt::format("{}={}", name, value)));
        list[std::string(attribute::wanted) + name] = value;
    }
    if (!list.resource("nodes").empty() && !list.resource("procs").empty())
        throw Failure(Code::clash, "nodes and procs clash in one -l: give one of them");
    attributes.override_with(list);
}

void read_further_attribute(const std::string& name, const std::string& value,
                            Attributes& attributes) {
    const std::string extension = name == "x" ? lower_case(value) : "";
    if (name == attribute::depend || name == attribute::group) {
        attributes[name] = value;
    } else if (name == attribute::umask) {
        if (value.empty() || value.size() > 4 || value.find_first_not_of("01234567") != value.npos)
            throw Failure(Code::bad_value, "umask is {}: give it in octal, as 022", quote(value));
        attributes[name] = value;
    } else if (name == attribute::interactive || name == attribute::block) {
        attributes[name] = is_true(value) ? "True" : "False";
    } else if (extension == "naccesspolicy:singlejob") {
        attributes[attribute::whole_nodes] = "True";
    } else if (extension.starts_with("advres:")) {
        attributes[std::string(attribute::wanted) + "advres"] = value.substr(value.find(':') + 1);
    } else {
        throw Failure(Code::unsupported, "-W {} is not supported: {}",
                      printable(name == "x" ? "x=" + value : name),
                      name.starts_with("stage")
                          ? "copy the files in the script"
                          : "there are depend, group_list, umask, interactive and block");
    }
}

std::string checked_name(const std::string& name) {
    if (name.empty() || name.size() > longest_name)
        throw Failure(Code::bad_value, "give a name of 1 to {} characters", longest_name);
    return name;
}

std::string checked_mail_points(const std::string& points) {
    if (points != "n" && points != "p" &&
        (points.empty() || points.find_first_not_of("abefj") != std::string::npos))
        throw Failure(Code::bad_value, "{} is not n, or letters of abef", quote(points));
    return points;
}

void check_streams(const std::string& letters, const char* allowed) {
    if (letters.empty() || letters.find_first_not_of(allowed) != std::string::npos)
        throw Failure(Code::bad_value, "{} is not made of the letters {}", quote(letters), allowed);
}

void read_option(const Option& option, std::time_t now, Attributes& attributes,
                 Warnings& warnings) {
    const auto& [letter, value] = option;
    const auto set_number = [&](const char* name, std::int64_t least, std::int64_t most) {
        attributes[name] = std::to_string(parse_number("it", option.value, least, most));
    };
    switch (letter) {
    case 'a':
        attributes[attribute::start_time] = std::to_string(parse_date(value, now));
        break;
    case 'b':
        set_number(attribute::retry, 0, longest_wait);
        break;
    case 'c':
        if (value != "none" && value != "n")
            throw Failure(Code::unsupported, "-c is not supported: jobs have no checkpoints");
        break;
    case 'h':
        attributes[attribute::hold] = "u";
        break;
    case 'i':
        warnings.emplace_back("-i is ignored: an array's waiting members cost nothing here");
        break;
    case 'j':
        attributes[attribute::join] = one_of(value, {"oe", "eo", "n"});
        break;
    case 'J':
    case 't':
        parse_ranges(value);
        attributes[attribute::array] = value;
        break;
    case 'k':
        if (value != "n")
            check_streams(value, "oed");
        attributes[attribute::keep] = value;
        break;
    case 'K':
        set_number(attribute::kill_delay, 0, longest_wait);
        break;
    case 'l':
        read_resource_list(value, attributes);
        break;
    case 'm':
        attributes[attribute::mail_points] = checked_mail_points(value);
        break;
    case 'N':
        attributes[attribute::name] = checked_name(value);
        break;
    case 'p':
        set_number(attribute::priority, lowest_priority, highest_priority);
        break;
    case 'r':
        attributes[attribute::rerunnable] = one_of(value, {"y", "n"}) == "y" ? "True" : "False";
        break;
    case 'R':
        check_streams(value, "oe");
        attributes[attribute::remove] = value;
        break;
    case 'W':
        for (const auto& [name, text] : named_values(value))
            read_further_attribute(name, text, attributes);
        break;
    default:
        if (refusals.contains(letter))
            throw Failure(Code::unsupported, "-{} is not supported: {}", letter,
                          refusals.at(letter));
        if (flags.contains(letter))
            attributes[flags.at(letter)] = "True";
        else
            attributes[texts.at(letter)] = value;
    }
}

/// A comment may hold an apostrophe, so it goes before the words are split.
std::string_view without_comment(std::string_view line) {
    char open_quote = 0;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (line[at] == '\\' && open_quote != '\'')
            ++at;
        else if (line[at] == open_quote)
            open_quote = 0;
        else if (open_quote == 0 && (line[at] == '"' || line[at] == '\''))
            open_quote = line[at];
        else if (open_quote == 0 && line[at] == '#' &&
                 (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t'))
            return line.substr(0, at);
    }
    return line;
}

std::vector<Option> options_on(std::string_view line, Warnings& warnings) {
    const Arguments arguments(split_words(without_comment(line)), qsub_letters);
    for (const std::string& stray : arguments.all_operands()) {
        // An editor's dash, or a blank after a comma, would otherwise lose a request in silence.
        if (stray.starts_with("\u2013") || stray.starts_with("\u2014"))
            throw Failure(Code::usage, "{} starts with a long dash: type -", quote(stray));
        if (stray.find('=') != std::string::npos)
            throw Failure(Code::usage, "{} belongs to no option: remove the blank before it",
                          quote(stray));
        warnings.push_back(fmt::format("{} in a directive is ignored", quote(stray)));
    }
    return arguments.options;
}

} // namespace

Attributes attributes_of(const std::vector<Option>& options, std::time_t now, Warnings& warnings) {
    Attributes attributes;
    for (const Option& option : options) {
        try {
            read_option(option, now, attributes, warnings);
        } catch (const Failure& failure) {
            if (failure.code() == Code::clash)
                throw;
            if (failure.code() == Code::unsupported)
                throw Failure(Code::usage, "{}", failure.what());
            throw Failure(Code::usage, "illegal -{} value: {}", option.letter, failure.what());
        }
    }
    return attributes;
}

void apply_dialect(Attributes& attributes, bool is_pro) {
    if (!attributes.contains(attribute::project))
        return;
    if (!is_pro)
        throw Failure(Code::usage,
                      "-P is not supported: in TORQUE it names another user, and a job runs as the "
                      "one who submits it. Name a project with -A");
    attributes.try_emplace(attribute::account, attributes.get(attribute::project));
}

void check_script(std::string_view script) {
    if (script.find('\0') != std::string_view::npos)
        throw Error("the script is binary or UTF-16: submit a text file, or a command after --");
    if (script.find("\r\n") != std::string_view::npos ||
        take_line(script).find('\r') != std::string_view::npos)
        throw Error("the script is written in DOS/Windows text format, with CRLF line ends: "
                    "convert it with dos2unix");
}

Attributes read_directives(std::string_view script, std::string_view prefix, std::time_t now,
                           Warnings& warnings, Precedence precedence) {
    Attributes attributes;
    for (std::size_t number = 1; !script.empty() && !prefix.empty(); ++number) {
        const std::string_view line = trim(take_line(script));
        if (!line.starts_with(prefix)) {
            if (line.empty() || line.starts_with('#') || line.starts_with(':'))
                continue;
            break;
        }
        std::string directive(line.substr(prefix.size()));
        for (; directive.ends_with('\\'); ++number) {
            directive.pop_back();
            const std::string_view next = take_line(script);
            directive += trim(next).starts_with(prefix) ? trim(next).substr(prefix.size()) : next;
        }
        try {
            Attributes given = attributes_of(options_on(directive, warnings), now, warnings);
            if (precedence == Precedence::first)
                attributes.merge(given);
            else
                attributes.override_with(given);
        } catch (const Failure& failure) {
            throw Failure(failure.code(), "line {} of the script: {}", number, failure.what());
        }
    }
    return attributes;
}

} // namespace mortise::pbs
