#include "submit/task_layout.hpp"
#include "support.hpp"

namespace mortise {
namespace {

EnvironmentEdits layout(const Request& request, std::uint64_t nodes) {
    return decode_edits(encode(script_layout(request, nodes, [](const std::string& name) {
        return name == "SLURM_NTASKS_PER_CORE" ? std::optional<std::string>("2") : std::nullopt;
    })));
}

} // namespace

TEST(TaskLayout, WhatWasNotAskedForIsRemoved) {
    EnvironmentEdits edits = layout({.cpus_per_task = 3}, 2);
    EXPECT_EQ(edits.at("SLURM_NTASKS"), std::nullopt);
    EXPECT_EQ(edits.at("SLURM_CPUS_PER_TASK"), "3");
    EXPECT_EQ(edits.at("SLURM_TASKS_PER_NODE"), "1(x2)");
    EXPECT_EQ(edits.at("SLURM_NTASKS_PER_CORE"), "2");
}

TEST(TaskLayout, TasksAreSpreadEvenly) {
    EnvironmentEdits edits = layout({.tasks = 8}, 3);
    EXPECT_EQ(edits.at("SLURM_NTASKS"), "8");
    EXPECT_EQ(edits.at("SLURM_TASKS_PER_NODE"), "3(x2),2");
}

TEST(TaskLayout, AStepFillsTheCpusThatWereAskedFor) {
    EXPECT_EQ(step_tasks({.nodes = 2, .cpus_per_task = 2, .job_cpus_per_task = 7}), 6U);
    EXPECT_EQ(step_tasks({.nodes = 1, .cpus_per_task = 8, .job_cpus_per_task = 3}), 1U);
}

} // namespace mortise
