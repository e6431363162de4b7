// The model of a site: its nodes, their hardware, and the queues that share them.
#pragma once

#include "site/card_kind.hpp"
#include "site/formula.hpp"
#include "util/units.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace mortise {

/// The last is that of every card of a kind that the site declares.
enum class Vendor { nvidia, amd, intel, other };
inline constexpr std::array<std::string_view, 4> vendor_names{"nvidia", "amd", "intel", "other"};

/// The smallest part of a node that a queue hands to a job.
enum class Share { cores, blocks, nodes };
inline constexpr std::array<std::string_view, 3> share_names{"cores", "blocks", "nodes"};

/// What a block is made around.
enum class BlockKind { socket, device };
inline constexpr std::array<std::string_view, 2> block_kind_names{"socket", "device"};

std::string_view name_of(Vendor vendor);
/// `other` for a name that is none.
Vendor vendor_named(std::string_view name);
std::string_view name_of(Share share);

struct Gpu {
    std::string type;
    Vendor vendor = Vendor::nvidia;
    unsigned socket = 0; ///< in hwloc's logical order, which is Slurm's too
    std::string pci;     ///< empty if unknown
    std::string file;    ///< its device file; empty if unknown
    std::string cores;   ///< the nearest, such as "48-55"; empty for all of its socket's
    /// Slurm's. Either all of a node's GPUs have one, or Slurm has them gathered by type.
    std::optional<unsigned> index;

    bool operator==(const Gpu&) const = default;
};

/// The fixed part of a card's logic, for which an image must have been compiled.
struct Shell {
    std::string interface_id; ///< 32 hex digits; empty if unknown
    std::string platform;     ///< AMD's name for it, or a declared kind's; empty if unknown

    [[nodiscard]] std::string text() const;
    bool operator==(const Shell&) const = default;
};

struct Fpga {
    std::string type;
    Vendor vendor = Vendor::intel;
    unsigned socket = 0;
    Shell shell;
    std::string pci;                ///< empty if unknown
    std::vector<std::string> files; ///< its device files; empty if unknown
    std::string cores;              ///< as for a GPU

    bool operator==(const Fpga&) const = default;
};

/// AMD if the type is like that of one of its cards: u200, v70, vck5000.
Vendor usual_card_vendor(std::string_view type);

/// Lower case without dashes; empty unless it is 32 hex digits.
std::string normal_id(std::string_view text);

/// Brings devices of one type together, as slurmd does, so that a device's position is its index.
template <typename Typed>
void sort_as_slurm_does(std::vector<Typed>& devices) {
    const std::vector<Typed> listed = devices;
    std::ranges::stable_sort(devices, {}, [&](const Typed& device) {
        return std::ranges::find(listed, device.type, &Typed::type);
    });
}

/// Sockets are those that Slurm is told of, of which a real one may have several.
struct Hardware {
    unsigned sockets = 1;
    unsigned cores_per_socket = 1;
    unsigned threads_per_core = 1;
    Mebibytes memory = 0;
    std::vector<Gpu> gpus; ///< each vendor's in the order that its runtime numbers them

    std::vector<Fpga> fpgas; ///< by Slurm's index

    std::set<unsigned> os_cores; ///< which no job gets
    unsigned shards = 0;         ///< of each GPU
    unsigned parts = 1;          ///< of each real socket

    [[nodiscard]] unsigned all_cores() const { return sockets * cores_per_socket; }
    /// Those that jobs can have.
    [[nodiscard]] unsigned cores() const {
        return all_cores() - static_cast<unsigned>(os_cores.size());
    }
    [[nodiscard]] unsigned cores_on(unsigned socket) const;
    [[nodiscard]] unsigned cpus() const { return cores() * threads_per_core; }
    [[nodiscard]] unsigned devices() const {
        return static_cast<unsigned>(gpus.size() + fpgas.size());
    }
    bool operator==(const Hardware&) const = default;
};

/// What a node keeps for each of its GPUs and cards while that is idle.
struct Keep {
    unsigned cores = 1;
    Mebibytes memory = 0;

    bool operator==(const Keep&) const = default;
};

struct NodeGroup {
    std::vector<std::string> names;
    Hardware hardware;
    std::vector<std::string> properties; ///< Slurm's features
    std::optional<Keep> keep;            ///< in place of its queues'

    bool operator==(const NodeGroup&) const = default;
};

struct Queue {
    std::string name;
    std::vector<std::string> nodes;
    Share share = Share::cores;
    std::optional<Keep> keep; ///< of no cores, if only nodes with their own keep any
    unsigned slots = 0;   ///< the equal parts of a node that qsub's ppn counts; zero for its CPUs
    std::string pbs_name; ///< "queue@server", by which the PBS commands know it too
    std::string pool;     ///< on which all its jobs draw; empty to go by their devices
    std::optional<std::chrono::seconds> default_walltime;
    std::optional<std::chrono::seconds> max_walltime;
    BlockKind block = BlockKind::socket;
    bool near = false;   ///< a job's cores are on the sockets of its devices
    bool borrow = false; ///< its jobs may take what is kept, as Slurm can preempt them

    /// Whether Mortise has a say in which cores its jobs get.
    [[nodiscard]] bool places_jobs() const { return share == Share::blocks || keep || near; }
    bool operator==(const Queue&) const = default;
};

enum class WhenSpent { refuse, deprioritize };
inline constexpr std::array<std::string_view, 2> when_spent_names{"refuse", "deprioritize"};

/// Factors by name. A name that is not listed has 1.
using Rates = std::map<std::string, double, std::less<>>;

/// A budget that each project has apart from its others.
struct Pool {
    std::string name;
    std::string unit;
    WhenSpent when_spent = WhenSpent::refuse;
    Formula charge{"count * hours"};
    std::map<std::string, Formula> queue_charges; ///< in place of `charge`
    double rate = 1;
    Rates queue_rates;
    Rates qos_rates;
    Rates type_rates;
    unsigned fairshare_weight = 10'000;
    std::chrono::seconds half_life = std::chrono::weeks(1);
    double price = 0; ///< of a unit, in `currency`
    std::string currency;
    std::vector<unsigned> warn_at; ///< in percent of the grants, rising
    unsigned warn_days = 0;        ///< before a grant expires

    bool operator==(const Pool&) const = default;
};

/// In the folders, "%n" stands for a node's name.
struct FpgaSettings {
    bool user_images = false;
    std::string store; ///< empty for "images" beside the site file that the cluster reads
    std::string spool = "/var/lib/mortise/fpga/%n";
    std::string tools = "/usr/local/bin:/usr/bin:/opt/xilinx/xrt/bin";
    std::string root = "/"; ///< stands for "/" when a node reads /sys and /dev
    unsigned max_temperature = 95;
    std::chrono::seconds load_timeout{120};
    std::string blank; ///< the image of the store that covers a private design
    CardCommand clear; ///< for the cards of Intel's and AMD's drivers
    std::vector<CardKind> kinds;

    bool operator==(const FpgaSettings&) const = default;
};

/// What a resource of the site's own, in qsub -l, stands for.
enum class ResourceKind { gpu_type, feature, gres, license, start_here, ignore };
inline constexpr std::array<std::string_view, 6> resource_kind_names{
    "gpu_type", "feature", "gres", "license", "start_here", "ignore"};

struct PbsSettings {
    bool is_pro = false;       ///< PBS Pro's meaning holds, where it differs from TORQUE's
    bool spread_ncpus = false; ///< -l ncpus=N is N ranks, on as many nodes as they fill
    std::map<std::string, ResourceKind> resources;

    bool operator==(const PbsSettings&) const = default;
};

struct DaemonSettings {
    std::string state = "/var/lib/mortise/daemon";
    std::string host; ///< empty to listen on every address, and be sought at the controller's
    unsigned port = 6821;
    std::string database; ///< the file that names the ledger's MariaDB; empty for SQLite

    bool operator==(const DaemonSettings&) const = default;
};

struct Site {
    std::string name;
    bool dry_run = false; ///< policies and budgets say what they would do, and leave jobs alone
    std::vector<NodeGroup> groups;
    std::vector<Queue> queues; ///< never empty; the first is the default
    std::vector<Pool> pools;   ///< by name

    FpgaSettings fpga;
    PbsSettings pbs;
    DaemonSettings daemon;

    [[nodiscard]] std::vector<std::string> node_names() const;
    [[nodiscard]] const NodeGroup* find_group(std::string_view node) const;
    [[nodiscard]] const Queue* find_queue(std::string_view queue_name) const;
    [[nodiscard]] const Pool* find_pool(std::string_view pool_name) const;
    [[nodiscard]] std::vector<std::string> pool_names() const;
    /// That of its first queue. All of them agree on whether it is blocks.
    [[nodiscard]] Share share_of(std::string_view node) const;
    /// The queue's and not its nodes', which may be in an exclusive queue and a shared one.
    [[nodiscard]] Share share_in(std::string_view queue_name) const;
    [[nodiscard]] bool has_blocks() const;
    [[nodiscard]] bool has_fpgas() const;
    [[nodiscard]] bool has_shards() const;
    [[nodiscard]] bool has_keep() const;
    [[nodiscard]] bool lends_cores() const;
    [[nodiscard]] bool lends_to(std::string_view queue_name) const;
    [[nodiscard]] bool places_jobs() const;
    [[nodiscard]] bool has_budgets() const { return !pools.empty(); }
    [[nodiscard]] bool needs_daemon() const { return has_keep() || has_budgets(); }
    /// The groups that have a node in the queue.
    [[nodiscard]] std::vector<const NodeGroup*> groups_of(const Queue& queue) const;
    bool operator==(const Site&) const = default;
};

/// Gives a `keep` to each queue that has none, but holds a node with its own.
void follow_keep_of_nodes(Site& site);

/// The site as jobs meet it: in a dry run, without a policy that places jobs.
Site in_force(Site site);

/// The site of `groups` with nothing else said: one queue that shares them all by cores.
Site plain_site(std::vector<NodeGroup> groups);

} // namespace mortise
