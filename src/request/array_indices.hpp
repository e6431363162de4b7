// The members of an array, as --array spells them: "1-9:2,20%4".
#pragma once

#include <cstdint>
#include <string>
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
    [[nodiscard]] bool overlaps(const ArrayIndices& other) const;
    [[nodiscard]] std::uint64_t count() const { return count_; }
    /// "4-7,9": so many members, after the `skipped` lowest.
    [[nodiscard]] std::string ranges(std::uint64_t skipped, std::uint64_t count) const;

private:
    std::vector<bool> members_;
    std::uint64_t count_ = 0;
};

} // namespace mortise
