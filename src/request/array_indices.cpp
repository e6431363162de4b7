#include "request/array_indices.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

namespace mortise {
namespace {

constexpr std::uint64_t most_indices = 4'000'001; // the highest MaxArraySize

} // namespace

ArrayIndices::ArrayIndices(std::string_view text) {
    std::uint64_t listed = 0; // with repeats, which would otherwise cost time without limit
    for (const std::string_view item : split(text, ",[]")) {
        std::vector<std::uint64_t> numbers;
        for (const std::string_view field : split(item.substr(0, item.find('%')), "-:"))
            numbers.push_back(parse_count(trim(field)).value_or(most_indices));
        if (numbers.empty() && item.starts_with('%'))
            continue;
        const std::uint64_t first = numbers.empty() ? most_indices : numbers[0];
        const std::uint64_t last = numbers.size() > 1 ? numbers[1] : first;
        const std::uint64_t step = numbers.size() > 2 ? numbers[2] : 1;
        if (first > last || last >= most_indices || step == 0 || step >= most_indices ||
            (listed += (last - first) / step + 1) > most_indices)
            throw Error(
                "{} is not an array: write it like 1-100 or 0-20:2%4, with indices up to {}",
                quote(text), most_indices - 1);
        members_.resize(std::max(members_.size(), last + 1));
        for (std::uint64_t index = first; index <= last; index += step) {
            count_ += members_[index] ? 0U : 1U;
            members_[index] = true;
        }
    }
}

bool ArrayIndices::overlaps(const ArrayIndices& other) const {
    for (std::size_t index = 0; index < members_.size(); ++index)
        if (members_[index] && other.contains(index))
            return true;
    return false;
}

std::string ArrayIndices::ranges(std::uint64_t skipped, std::uint64_t count) const {
    std::set<unsigned> chosen;
    for (unsigned index = 0, seen = 0; index < members_.size() && chosen.size() < count; ++index)
        if (members_[index] && seen++ >= skipped)
            chosen.insert(index);
    return as_ranges(chosen);
}

} // namespace mortise
