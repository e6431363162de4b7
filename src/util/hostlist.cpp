#include "util/hostlist.hpp"

#include "util/error.hpp"
#include "util/strings.hpp"

#include <tuple>

namespace mortise {
namespace {

constexpr std::size_t longest_name = 64; // HOST_NAME_MAX
constexpr std::size_t most_digits = 18;  // so that a range cannot overflow
constexpr std::string_view between_hosts = ",; \t\r\n";
constexpr std::string_view name_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";

void check_count(std::uint64_t count, std::string_view text) {
    if (count > most_hosts)
        throw Error("{} names more hosts than the limit of {}", quote(text), most_hosts);
}

/// "01-03,07" as zero-padded numbers.
std::vector<std::string> expand_ranges(std::string_view ranges, std::string_view pattern) {
    std::vector<std::string> numbers;
    for (const std::string_view range : split(ranges, ",;")) {
        const std::size_t digits = trim(range.substr(0, range.find('-'))).size();
        const auto ends = parse_range(range);
        if (!ends || digits > most_digits)
            throw Error("{} in {} is not a rising range of numbers, such as 01-10", quote(range),
                        quote(pattern));
        const auto [low, high] = *ends;
        check_count(high - low, pattern);
        check_count(numbers.size() + high - low + 1, pattern);
        for (auto number = low; number <= high; ++number)
            numbers.push_back(fmt::format("{:0{}}", number, digits));
    }
    if (numbers.empty())
        throw Error("{} has empty brackets: put a range in them, such as [01-10]", quote(pattern));
    return numbers;
}

std::vector<std::string> expand_pattern(std::string_view pattern) {
    std::vector<std::string> names{""};
    for (std::string_view rest = pattern; !rest.empty();) {
        std::size_t length = std::min(rest.find_first_not_of(name_characters), rest.size());
        std::vector<std::string> endings{std::string(rest.substr(0, length))};
        if (length == 0) {
            const auto close = rest.find(']');
            if (rest.front() != '[' || close == std::string_view::npos)
                throw Error("{} is not a host name or range: write it like \"node[01-10]\", with "
                            "letters, digits, '-', '_' and '.'",
                            quote(pattern));
            endings = expand_ranges(rest.substr(1, close - 1), pattern);
            length = close + 1;
        }
        rest.remove_prefix(length);
        check_count(names.size() * endings.size(), pattern);
        std::vector<std::string> longer;
        for (const std::string& name : names)
            for (const std::string& ending : endings) {
                if (name.size() + ending.size() > longest_name)
                    throw Error("{} is longer than the {} characters that a host name may have",
                                quote(pattern), longest_name);
                longer.push_back(name + ending);
            }
        names = std::move(longer);
    }
    return names;
}

struct NumberedName {
    std::string_view prefix;
    std::string_view digits;

    explicit NumberedName(std::string_view name)
        : prefix(name.substr(0, name.find_last_not_of("0123456789") + 1)),
          digits(name.substr(prefix.size())) {
        if (digits.size() > most_digits) {
            prefix = name;
            digits = {};
        }
    }
    [[nodiscard]] std::uint64_t number() const { return parse_count(digits).value_or(0); }
};

} // namespace

std::vector<std::string> expand_hosts(std::string_view text) {
    std::vector<std::string> hosts;
    for (const std::string_view pattern : split_outside_brackets(text, between_hosts)) {
        std::ranges::move(expand_pattern(pattern), std::back_inserter(hosts));
        check_count(hosts.size(), text);
    }
    return hosts;
}

std::set<std::string> distinct_hosts(std::string_view ranges) {
    const std::vector<std::string> hosts = expand_hosts(ranges);
    return {hosts.begin(), hosts.end()};
}

std::string compress_hosts(const std::vector<std::string>& hosts) {
    std::vector<std::string> patterns;
    for (std::size_t next = 0; next < hosts.size();) {
        const std::size_t start = next;
        const std::string_view prefix = NumberedName(hosts[start]).prefix;
        std::vector<std::string> ranges;
        while (next < hosts.size()) {
            const NumberedName first(hosts[next]);
            if (first.digits.empty() || first.prefix != prefix)
                break;
            auto last = first.number();
            while (++next < hosts.size() &&
                   hosts[next] == fmt::format("{}{:0{}}", prefix, last + 1, first.digits.size()))
                ++last;
            ranges.push_back(last == first.number() ? std::string(first.digits)
                                                    : fmt::format("{}-{:0{}}", first.digits, last,
                                                                  first.digits.size()));
        }
        next = std::max(next, start + 1);
        patterns.push_back(next == start + 1
                               ? hosts[start]
                               : fmt::format("{}[{}]", prefix, fmt::join(ranges, ",")));
    }
    return joined(patterns, ",");
}

bool host_order(std::string_view left, std::string_view right) {
    const auto key = [](std::string_view name) {
        const NumberedName parts(name);
        return std::tuple(parts.prefix, parts.number(), parts.digits);
    };
    return key(left) < key(right);
}

} // namespace mortise
