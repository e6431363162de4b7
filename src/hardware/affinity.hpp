// Binds a process to cores that go by Slurm's numbers.
#pragma once

#include <set>
#include <vector>

namespace mortise {

class CoreMap {
public:
    /// Reads this machine, which Slurm takes to have `cores`.
    explicit CoreMap(unsigned cores);

    /// Does nothing where the machine is not like that, as on an emulated node.
    void bind(const std::set<unsigned>& cores, bool one_thread) const;

private:
    std::vector<std::vector<unsigned>> cpus_; ///< the kernel's numbers, by core
};

} // namespace mortise
