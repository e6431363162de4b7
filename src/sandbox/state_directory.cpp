#include "sandbox/state_directory.hpp"

#include "os/text_file.hpp"
#include "slurm/common/site_search.hpp"
#include "util/error.hpp"
#include "util/strings.hpp"

#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>

namespace mortise::sandbox {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view format = "mortise state 1";
constexpr std::size_t longest_socket_path = sizeof(sockaddr_un::sun_path) - 1;
constexpr std::string_view remedy = "choose another with --state, or for `mortise run` with TMPDIR";

/// Jobs of other users need to reach the sockets and the configuration, whatever the umask.
void make_public_folder(const fs::path& folder) {
    if (fs::create_directories(folder))
        fs::permissions(folder, fs::perms{0755});
}

} // namespace

StateDirectory::StateDirectory(const Path& root) : root_(fs::weakly_canonical(fs::absolute(root))) {
    if (!root_.has_filename())
        root_ = root_.parent_path();
}

std::optional<StateDirectory> StateDirectory::usual() {
    for (const auto& [variable, below] :
         {std::pair("MORTISE_STATE", "."), std::pair("XDG_STATE_HOME", "mortise"),
          std::pair("HOME", ".local/state/mortise")})
        if (const char* folder = std::getenv(variable); folder != nullptr && *folder != '\0')
            return StateDirectory(Path(folder) / below);
    return std::nullopt;
}

StateDirectory StateDirectory::temporary() {
    std::string name = fs::temp_directory_path() / "mortise.XXXXXX";
    checked(mkdtemp(name.data()) != nullptr ? 0 : -1, "make a folder like " + name);
    fs::permissions(name, fs::perms{0755});
    return StateDirectory(name);
}

StateDirectory::Path StateDirectory::site_file() const {
    return etc() / slurm::site_file_name;
}

void StateDirectory::prepare() const {
    const std::string path = root_.string();
    if (printable(path) != path || path.find_first_of(" \"'\\#%,:=[]*?$") != std::string::npos)
        throw Error("Slurm cannot use the folder {}, for the blanks or punctuation in its path: {}",
                    quote(path), remedy);
    if (const std::size_t length = control_socket().string().size(); length > longest_socket_path)
        throw Error("the path {} is {} too long for the sockets in it: {}", path,
                    counted(length - longest_socket_path, "character"), remedy);
    make_public_folder(root_);
    struct stat status {};
    checked(stat(root_.c_str(), &status), "read " + path);
    // The daemons load plugins from here, with this user's rights.
    if (status.st_uid != geteuid() || (status.st_mode & S_IWOTH) != 0)
        throw Error("{} belongs to another user, or anyone may write to it: {}", path, remedy);

    const Path marker = root_ / "format";
    if (fs::is_empty(root_))
        write_file(marker, fmt::format("{}\n", format));
    if (!fs::exists(marker))
        throw Error("{} holds other files, and is no state directory: {}", path, remedy);
    if (const std::string found = read_file(marker, 1024); trim(found) != format)
        throw Error("{} has the format {}, and this Mortise knows only {}: use a newer Mortise",
                    path, quote(trim(found)), quote(format));
    for (const Path& folder : {etc(), plugins(), logs(), run(), controller_state(), node_spools()})
        make_public_folder(folder);
}

Descriptor StateDirectory::try_lock() const {
    return mortise::try_lock(run() / "lock");
}

StateDirectory::Path
StateDirectory::short_node_spools(const std::vector<std::string>& nodes) const {
    const std::string node = std::ranges::max(nodes, {}, &std::string::size);
    const Path through_process = fmt::format("/proc/{}/cwd", getpid()) / node_spools().filename();
    for (const Path& folder : {node_spools(), through_process})
        if ((folder / node / (node + "_1234567.4294967295")).string().size() <= longest_socket_path)
            return folder;
    throw Error("the name {} is too long for the sockets of its job steps: shorten it",
                quote(node));
}

} // namespace mortise::sandbox
