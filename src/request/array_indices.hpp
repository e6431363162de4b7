// The members of an array, as --array spells them: "1-9:2,20%4".
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace mortise {

class ArrayIndices {
public:
    /// Throws on what Slurm would not take either.
    explicit ArrayIndices(std::string_view text);

    [[nodiscard]] bool contains(std::uint64_t index) const {
        return index < members_.size() && members_[index];
    }
    [[nodiscard]] std::uint64_t count() const { return count_; }

private:
    std::vector<bool> members_;
    std::uint64_t count_ = 0;
};

} // namespace mortise
