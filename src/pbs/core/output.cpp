#include "pbs/core/output.hpp"

#include "pbs/core/failure.hpp"
#include "pbs/core/variables.hpp"
#include "util/hostlist.hpp"
#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_stem = 230; // leaves room for the ids in a file name of 255 bytes

/// Replaces $NAME and ${NAME} for the job's own variables. Any other dollar is text.
std::string expand(std::string_view path, const Environment& variables) {
    std::string result;
    for (std::size_t dollar = 0; (dollar = path.find('$')) != std::string_view::npos;) {
        result += path.substr(0, dollar);
        path.remove_prefix(dollar);
        const bool braced = path.starts_with("${");
        const std::string_view rest = path.substr(braced ? 2 : 1);
        const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_name_letter));
        if (variables.contains(name) && (!braced || rest.substr(name.size()).starts_with('}'))) {
            result += variables.at(name);
            path.remove_prefix(name.size() + (braced ? 3 : 1));
        } else {
            result += path[0];
            path.remove_prefix(1);
        }
    }
    return result.append(path);
}

} // namespace

Stream after_join(Stream stream, const Attributes& attributes) {
    const std::string join = attributes.get(attribute::join);
    return join == "oe" ? Stream::output : join == "eo" ? Stream::error : stream;
}

bool is_kept(Stream stream, const Attributes& attributes) {
    return attributes.get(attribute::keep).find(static_cast<char>(stream)) != std::string::npos;
}

bool is_removed(Stream stream, const Attributes& attributes) {
    return attributes.get(attribute::remove).find(static_cast<char>(stream)) != std::string::npos;
}

std::string default_file_name(const Job& job, const Attributes& attributes, Stream stream) {
    std::string stem = attributes.get(attribute::name, job.name).substr(0, longest_stem);
    std::ranges::replace(stem, '/', '_');
    return fmt::format(
        "{}.{}{}{}", stem, static_cast<char>(stream), job.id.number,
        job.id.index ? fmt::format("{}{}", attributes.is_pro() ? '.' : '-', *job.id.index) : "");
}

fs::path output_file(const Job& job, const Attributes& attributes, Stream stream,
                     const Server& server) {
    const std::string usual = default_file_name(job, attributes, stream);
    if (is_kept(stream, attributes) &&
        attributes.get(attribute::keep).find('d') == std::string::npos)
        return fs::path(attributes.get(attribute::home)) / usual;
    std::string given =
        attributes.get(stream == Stream::output ? attribute::output_path : attribute::error_path);
    if (given.empty())
        return fs::path(attributes.get(attribute::work_folder, job.submit_folder)) / usual;
    if (given.starts_with("~/"))
        given.replace(0, 1, "$HOME");
    if (given.find('$') != std::string::npos)
        given = expand(given, job_variables(job, attributes, server));
    // Without this mark each member still has a file of its own, where PBS Pro would lose all but
    // one.
    constexpr std::string_view index_mark = "^array_index^";
    const bool names_index = given.find(index_mark) != std::string::npos;
    for (auto at = given.find(index_mark); job.id.index && at != std::string::npos;
         at = given.find(index_mark))
        given.replace(at, index_mark.size(), std::to_string(*job.id.index));
    fs::path file = fs::path(job.submit_folder) / given;
    std::error_code unreadable;
    const fs::file_status status = fs::status(file, unreadable);
    if (!file.has_filename() || fs::is_directory(status))
        return file / usual;
    if (job.id.index && !names_index && !fs::is_other(status))
        file += fmt::format("{}{}", attributes.is_pro() ? '.' : '-', *job.id.index);
    return file;
}

std::vector<fs::path> spool_files(const Job& job, const Attributes& attributes, Stream stream,
                                  const Server& server) {
    const std::string name = fmt::format(".{}.{}.{}", job.id.slurm_text(), server.name(),
                                         stream == Stream::output ? "OU" : "ER");
    return {output_file(job, attributes, stream, server).replace_filename(name),
            fs::path(job.submit_folder) / name, fs::path(attributes.get(attribute::home)) / name};
}

std::string without_host(const std::string& path, const Words& own_hosts, Warnings& warnings) {
    const auto colon = path.find(':');
    const std::string host = path.substr(0, colon);
    if (colon == std::string::npos || host.empty() ||
        std::isalpha(static_cast<unsigned char>(host[0])) == 0 ||
        !std::ranges::all_of(host, [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '.' || letter == '-';
        }))
        return path;
    const std::string rest = path.substr(colon + 1);
    const bool is_absolute = rest.starts_with('/') || rest.starts_with('$');
    if (std::ranges::count(own_hosts, short_host(host)) == 0) {
        if (!is_absolute)
            throw Failure(Code::usage,
                          "output cannot be sent to host {}: for a file of that name, write {}",
                          host, quote("./" + path));
        warnings.push_back(fmt::format("the job's node, and not {}, writes {}", host, quote(rest)));
    }
    return is_absolute ? rest : "$HOME/" + rest;
}

} // namespace mortise::pbs
