#pragma once

#include "os/posix.hpp"

#include <vector>

namespace mortise::sandbox {

/// The one folder in which a private cluster keeps everything.
class StateDirectory {
public:
    using Path = std::filesystem::path;

    explicit StateDirectory(const Path& root);

    /// $MORTISE_STATE, or else "mortise" in the user's XDG state folder. Empty without a home.
    static std::optional<StateDirectory> usual();
    /// A new folder under $TMPDIR.
    static StateDirectory temporary();

    /// Makes the folder, or checks that an existing one is ours and of a format that we know.
    void prepare() const;
    /// Whoever holds the lock supervises the cluster. Empty if somebody else does.
    [[nodiscard]] Descriptor try_lock() const;
    /// The folder of the nodes' spools, by a path so short that their steps' sockets fit in a
    /// socket address. That may lead through this process, whose working directory must be the
    /// root.
    [[nodiscard]] Path short_node_spools(const std::vector<std::string>& nodes) const;

    [[nodiscard]] const Path& root() const { return root_; }
    [[nodiscard]] Path etc() const { return root_ / "etc"; }
    [[nodiscard]] Path plugins() const { return root_ / "lib"; }
    [[nodiscard]] Path logs() const { return root_ / "log"; }
    [[nodiscard]] Path run() const { return root_ / "run"; }
    [[nodiscard]] Path devices() const { return root_ / "dev"; }
    [[nodiscard]] Path controller_state() const { return root_ / "queue"; }
    [[nodiscard]] Path daemon_state() const { return root_ / "daemon"; }
    /// MariaDB asks for no password, so nobody else may enter it.
    [[nodiscard]] Path database() const { return root_ / "db"; }
    [[nodiscard]] Path node_spools() const { return root_ / "n"; }
    /// Each node has its TmpFS below it.
    [[nodiscard]] Path temporary_folders() const { return root_ / "tmp"; }

    [[nodiscard]] Path slurm_conf() const { return etc() / "slurm.conf"; }
    /// For the slurmd of a node that claims more CPUs than this machine could pin tasks to.
    [[nodiscard]] Path unpinned_slurm_conf() const { return etc() / "unpinned.conf"; }
    /// Included by both. It keeps the queues stopped while the cluster starts.
    [[nodiscard]] Path starting_conf() const { return etc() / "starting.conf"; }
    [[nodiscard]] Path site_file() const;
    /// The site file that the cluster was made from; absent if it is this machine.
    [[nodiscard]] Path emulated_site() const { return etc() / "emulated.toml"; }
    /// That file as it was written.
    [[nodiscard]] Path given_site() const { return etc() / "given.toml"; }
    /// What it has of a real cluster's slurm.conf; absent without --conf.
    [[nodiscard]] Path rehearsed_conf() const { return etc() / "rehearsed.conf"; }
    [[nodiscard]] Path munge_key() const { return etc() / "munge.key"; }
    [[nodiscard]] Path munge_socket() const { return run() / "munge"; }
    [[nodiscard]] Path database_socket() const { return database() / "socket"; }
    [[nodiscard]] Path control_socket() const { return run() / "control"; }
    [[nodiscard]] Path loopback_library() const { return plugins() / "libloopback_bind.so"; }

private:
    Path root_;
};

} // namespace mortise::sandbox
