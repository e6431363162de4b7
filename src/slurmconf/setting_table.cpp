#include "slurmconf/setting_table.hpp"

#include "util/strings.hpp"

#include <array>

namespace mortise::slurmconf {
namespace {

struct SettingRow {
    Scope scope;
    Treatment treatment;
    bool is_rehearsed;
    std::string_view names; ///< "@2302" after one gives its first release
};

constexpr auto honoured = Treatment::honoured;
constexpr auto no_concern = Treatment::no_concern;
constexpr auto limited = Treatment::limited;
/// Only for what is no host, address, path, script or account, and needs no file or database.
constexpr bool rehearsed = true;
constexpr bool not_rehearsed = false;

constexpr auto setting_rows = std::to_array<SettingRow>({
    {Scope::cluster, honoured, rehearsed,
     "DefCpuPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode MaxMemPerCPU MaxMemPerNode "
     "OverTimeLimit PriorityType PriorityWeightAge PriorityWeightAssoc PriorityWeightFairshare "
     "PriorityWeightJobSize PriorityWeightPartition PriorityWeightQOS"},
    {Scope::cluster, honoured, not_rehearsed,
     "AccountingStorageTRES AuthInfo CliFilterPlugins ClusterName GresTypes HealthCheckInterval "
     "HealthCheckProgram KillWait MaxNodeCount PluginDir PlugStackConfig SlurmctldHost "
     "MailDomain MailProg PrEpPlugins PriorityWeightTRES SlurmctldParameters SlurmdParameters "
     "SlurmUser TaskPlugin"},
    {Scope::cluster, limited, rehearsed,
     "PreemptMode PreemptParameters@2302 PreemptType PriorityFlags "
     "SchedulerParameters SelectType SelectTypeParameters"},
    {Scope::cluster, limited, not_rehearsed,
     "AccountingStorageEnforce AccountingStorageType AuthType FederationParameters "
     "JobSubmitPlugins NodeFeaturesPlugins PrioritySiteFactorPlugin "
     "PrivateData"},
    {Scope::cluster, no_concern, rehearsed,
     "CompleteWait DependencyParameters EnforcePartLimits FairShareDampeningFactor JobRequeue "
     "KillOnBadExit Licenses MaxArraySize MaxBatchRequeue@2302 MaxJobCount MaxStepCount "
     "MaxTasksPerNode MinJobAge PreemptExemptTime PriorityCalcPeriod "
     "PriorityDecayHalfLife PriorityFavorSmall PriorityMaxAge PriorityUsageResetPeriod "
     "RequeueExit RequeueExitHold ResvOverRun SchedulerTimeSlice SchedulerType"},
    // Accounting and logs
    {Scope::cluster, no_concern, not_rehearsed,
     "AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost "
     "AccountingStorageLoc AccountingStorageParameters AccountingStoragePass "
     "AccountingStoragePort AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment "
     "AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType "
     "AcctGatherInterconnectType AcctGatherNodeFreq AcctGatherProfileType DebugFlags "
     "ExtSensorsFreq ExtSensorsType JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType "
     "JobCompHost JobCompLoc JobCompParams JobCompPass JobCompPassScript JobCompPort JobCompType "
     "JobCompUser LogTimeFormat MaxDBDMsgs MetricsAuthUsers "
     "MetricsParameters MetricsType SlurmctldDebug SlurmctldLogFile SlurmctldSyslogDebug "
     "SlurmdDebug SlurmdLogFile SlurmdSyslogDebug SlurmSchedLogFile SlurmSchedLogLevel "
     "TrackWCKey"},
    // Daemons, and how they talk
    {Scope::cluster, no_concern, not_rehearsed,
     "AuthAltParameters AuthAltTypes BackupAddr BackupController CertgenParameters CertgenType "
     "CertmgrParameters CertmgrType CommunicationParameters ControlAddr ControlMachine CredType "
     "CryptoType DataParserParameters EioTimeout GroupUpdateForce GroupUpdateTime HashPlugin "
     "HttpParserType JobCredentialPrivateKey JobCredentialPublicCertificate KeepAliveTime "
     "MessageTimeout ReconfigFlags ReturnToService RoutePlugin SlurmctldAddr "
     "SlurmctldHttpAuthParameters SlurmctldPidFile SlurmctldPlugstack SlurmctldPort "
     "SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldTimeout SlurmdHttpAuthParameters "
     "SlurmdPidFile SlurmdPort SlurmdSpoolDir SlurmdTimeout SlurmdUser "
     "SrunPortRange StateSaveLocation SwitchParameters SwitchType TCPTimeout TLSParameters "
     "TLSType TreeWidth UrlParserType"},
    // How a job is launched
    {Scope::cluster, no_concern, not_rehearsed,
     "BatchStartTimeout BcastExclude BcastParameters CliFilterParameters CoreSpecPlugin "
     "CpuFreqDef CpuFreqGovernors Epilog EpilogMsgTime EpilogSlurmctld EpilogTimeout "
     "GetEnvTimeout GpuFreqDef InactiveLimit InteractiveStepOptions JobContainerType "
     "JobFileAppend LaunchParameters LaunchType MpiDefault MpiParams NamespaceType "
     "PrEpParameters ProctrackType Prolog PrologEpilogTimeout PrologFlags "
     "PrologSlurmctld PrologTimeout PropagatePrioProcess PropagateResourceLimits "
     "PropagateResourceLimitsExcept ResvEpilog ResvProlog SallocDefaultCommand SbcastParameters "
     "ScronParameters SrunEpilog SrunProlog TaskEpilog TaskPluginParam TaskProlog TmpFS "
     "UnkillableStepProgram UnkillableStepTimeout UsePAM VSizeFactor WaitTime X11Parameters"},
    // Power and health
    {Scope::cluster, no_concern, not_rehearsed,
     "HealthCheckNodeState HealthCheckTimeout PowerParameters PowerPlugin RebootProgram "
     "ResumeFailProgram ResumeProgram ResumeRate ResumeTimeout SuspendExcNodes SuspendExcParts "
     "SuspendExcStates SuspendProgram SuspendRate SuspendTime SuspendTimeout"},
    // Who may run where
    {Scope::cluster, no_concern, not_rehearsed,
     "AllowSpecResourcesUsage BurstBufferParameters BurstBufferType DisableRootJobs FastSchedule "
     "FirstJobId LicenseParameters MaxJobId MCSParameters MCSPlugin PriorityParameters "
     "PrioritySiteFactorParameters SchedulerAuth TopologyParam TopologyPlugin"},

    {Scope::node, honoured, not_rehearsed,
     "NodeName Boards CoreSpecCount CoresPerSocket CpuSpecList "
     "Feature Features Gres MemSpecLimit RealMemory Sockets "
     "SocketsPerBoard State ThreadsPerCore"},
    {Scope::node, limited, not_rehearsed, "CPUs Procs"},
    {Scope::node, limited, rehearsed, "RestrictedCoresPerGPU@2405"},
    {Scope::node, no_concern, rehearsed, "Weight"},
    {Scope::node, no_concern, not_rehearsed,
     "BcastAddr CpuBind GresConf NodeAddr NodeHostname Parameters Port Reason SuspendTime "
     "TmpDisk Topology TRESWeights"},

    {Scope::partition, honoured, rehearsed,
     "DefaultTime DefCpuPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode Exclusive@2605 Hidden "
     "MaxMemPerCPU MaxMemPerNode MaxTime OverSubscribe OverTimeLimit RootOnly "
     "SelectTypeParameters Shared"},
    {Scope::partition, honoured, not_rehearsed,
     "PartitionName AllowAccounts AllowGroups Default Nodes State"},
    {Scope::partition, limited, rehearsed, "MaxCPUsPerNode MaxCPUsPerSocket@2302"},
    {Scope::partition, limited, not_rehearsed, "Alternate"},
    {Scope::partition, no_concern, rehearsed,
     "ExclusiveUser GraceTime LLN MaxNodes MinNodes PreemptMode Priority PriorityJobFactor "
     "PriorityTier ReqResv"},
    {Scope::partition, no_concern, not_rehearsed,
     "AllocNodes AllowQos CpuBind DenyAccounts DenyQos DisableRootJobs ExclusiveTopo "
     "PowerDownOnIdle QOS ResumeTimeout SuspendTime SuspendTimeout Topology TRESBillingWeights"},

    {Scope::node_set, honoured, not_rehearsed, "NodeSet Feature Nodes"},
    {Scope::down_nodes, no_concern, not_rehearsed, "DownNodes Reason State"},
    {Scope::front_end, limited, not_rehearsed, "FrontendName"},
    {Scope::front_end, no_concern, not_rehearsed,
     "AllowGroups AllowUsers DenyGroups DenyUsers FrontendAddr Port Reason State"},
    {Scope::power, no_concern, not_rehearsed, "PowerAction Location Program"},

    {Scope::gres, honoured, not_rehearsed,
     "NodeName AutoDetect Cores Count CPUs File Flags MultipleFiles Name Type"},
    {Scope::gres, limited, not_rehearsed, "Files"},
    {Scope::gres, no_concern, not_rehearsed, "Link Links"},

    {Scope::cgroup, honoured, not_rehearsed, "ConstrainDevices"},
    {Scope::cgroup, no_concern, not_rehearsed,
     "AllowedDevicesFile AllowedKmemSpace AllowedRAMSpace AllowedSwapSpace CgroupAutomount "
     "CgroupJobIdPaths CgroupMountpoint CgroupPlugin CgroupReleaseAgentDir CgroupSlice "
     "ConstrainCores ConstrainKmemSpace ConstrainRAMSpace ConstrainSwapSpace EnableControllers "
     "EnableExtraControllers IgnoreSystemd IgnoreSystemdOnFailure MaxKmemPercent MaxRAMPercent "
     "MaxSwapPercent MemoryLimitEnforcement MemoryLimitThreshold MemorySwappiness MinKmemSpace "
     "MinRAMSpace RootOwnedCgroups SignalChildrenProcesses SystemdTimeout"},
});

constexpr unsigned uses_placement = uses_blocks | uses_keep;
constexpr unsigned uses_daemon = uses_keep | uses_budgets;
constexpr unsigned uses_any = uses_placement | uses_cards | uses_budgets;

constexpr const char* siblings_get_the_plan =
    "other clusters would get jobs that are planned and priced for this one";
constexpr const char* factors_are_added =
    "mortised raises a job to the priority of those that it is to pass";

// Federation, AdminComment and Extra are in no file: only a running controller has them.
constexpr auto limit_rows = std::to_array<Limit>({
    {Scope::cluster, "authtype", Match::with_word, "none", uses_budgets,
     "mortised could not know who asks for a grant or a balance",
     "set AuthType=auth/munge or auth/slurm, or take [pools] out of the site file"},
    {Scope::cluster, "accountingstorageenforce", Match::with_word, "nojobs", uses_budgets,
     "slurmdbd hears of no job, so none would be charged",
     "take nojobs out; nosteps saves most of the same room"},
    {Scope::cluster, "prioritysitefactorplugin", Match::without_word, "none", uses_daemon,
     "that plugin and mortised would undo each other's site factors without end",
     "remove the setting, or do without kept cores and budgets"},
    {Scope::cluster, "preemptparameters", Match::with_word, "min_exempt_priority", uses_daemon,
     factors_are_added, "take min_exempt_priority out, and exempt jobs by partition or QOS"},
    {Scope::cluster, "preemptmode", Match::with_word, "priority", uses_daemon, factors_are_added,
     "take PRIORITY out, unless a job's kind may decide whether it preempts", Severity::warning},
    {Scope::cluster, "priorityflags", Match::with_word, "incr_only", uses_daemon,
     "mortised cannot lower a job that waits in several partitions", "take INCR_ONLY out",
     Severity::warning},
    {Scope::cluster, "federationparameters", Match::any_value, "", uses_any, siblings_get_the_plan,
     "take the cluster out of its federation, and remove the setting"},
    {Scope::cluster, "federation", Match::any_value, "", uses_any, siblings_get_the_plan,
     "take the cluster out of it: sacctmgr modify cluster NAME set federation="},
    {Scope::cluster, "admincomment", Match::any_value, "", uses_any,
     "Mortise adds its record to that field, which is then no longer JSON",
     "have whatever writes the JSON use Comment, or write KEY=VALUE words"},
    {Scope::cluster, "selecttype", Match::with_word, "cray", uses_placement,
     "they need select/cons_tres itself", "share this cluster's nodes by cores, without keep"},
    {Scope::cluster, "selecttypeparameters", Match::with_word, "enforce_binding_gres", uses_blocks,
     "Slurm may then refuse a job of several blocks that fits",
     "take ENFORCE_BINDING_GRES out: a block's devices are on its socket anyway",
     Severity::warning},
    {Scope::cluster, "nodefeaturesplugins", Match::with_word, "knl", uses_placement,
     "a reboot changes a node's sockets and memory",
     "fix the nodes' mode and remove the plugin, or share them by cores without keep"},
    {Scope::cluster, "schedulerparameters", Match::with_word, "extra_constraints", uses_cards,
     "each node with cards overwrites its Extra field with its report on them",
     "take extra_constraints out, and select nodes by Features"},
    {Scope::cluster, "privatedata", Match::with_word, "node", uses_cards,
     "--fpga-image reads the nodes' reports with the user's rights",
     "take nodes out of PrivateData"},
    {Scope::node, "extra", Match::without_word, "mortise_fpgas", uses_cards,
     "the node overwrites that field with its report on its cards",
     "keep the text in the node's Comment or Features"},
    {Scope::node, "restrictedcorespergpu", Match::any_value, "", uses_blocks,
     "a job without GPUs could not get a whole socket", "remove it from nodes with blocks"},
    {Scope::front_end, "frontendname", Match::any_value, "", uses_placement | uses_cards,
     "they need a slurmd on each node", "run slurmd on the nodes, or use only budgets"},
    {Scope::gres, "files", Match::any_value, "", uses_placement | uses_cards,
     "Mortise reads a device's files only from File and MultipleFiles", "spell it File"},
});

std::vector<KnownSetting> settings_of_rows() {
    std::vector<KnownSetting> settings;
    for (const SettingRow& row : setting_rows)
        for (const std::string_view word : split(row.names, " ")) {
            const auto parts = split(word, "@");
            settings.push_back({row.scope, parts.front(), row.treatment, row.is_rehearsed,
                                static_cast<unsigned>(parse_count(parts.back()).value_or(0))});
        }
    return settings;
}

} // namespace

Scope scope_of(const ConfLine& line) {
    for (const auto& [key, scope] : {std::pair("nodename", Scope::node),
                                     {"partitionname", Scope::partition},
                                     {"nodeset", Scope::node_set},
                                     {"downnodes", Scope::down_nodes},
                                     {"frontendname", Scope::front_end},
                                     {"poweraction", Scope::power}})
        if (line.front().key == key)
            return scope;
    return Scope::cluster;
}

const std::vector<KnownSetting>& known_settings() {
    static const std::vector<KnownSetting> settings = settings_of_rows();
    return settings;
}

const KnownSetting* find_known(Scope scope, std::string_view key) {
    static const auto by_key = [] {
        std::map<std::pair<Scope, std::string>, const KnownSetting*> all;
        for (const KnownSetting& setting : known_settings())
            all[{setting.scope, lower_case(setting.name)}] = &setting;
        return all;
    }();
    const auto found = by_key.find({scope, std::string(key)});
    return found == by_key.end() ? nullptr : found->second;
}

std::span<const Limit> setting_limits() {
    return limit_rows;
}

} // namespace mortise::slurmconf
