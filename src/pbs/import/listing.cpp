#include "pbs/import/listing.hpp"

#include "util/strings.hpp"

#include <algorithm>

namespace mortise::pbs {
namespace {

using slurmconf::Place;

class ListingReader {
public:
    void read(std::string_view line, const Place& place) {
        const std::size_t equals = line.find('=');
        std::string_view head = trim(line.substr(0, equals));
        const bool adds = head.ends_with('+');
        const auto words = split(head.substr(0, head.size() - (adds ? 1 : 0)), slurmconf::blanks);
        if (words.empty())
            return;
        if (equals == std::string_view::npos) {
            vnode_ = words.size() == 1 && !head.starts_with('#') ? head : "";
            vnode_place_ = place;
        } else if (words.size() > 1) {
            vnode_.clear();
        }
        Listed* const subject = words.size() > 1 ? subject_of(words, place)
                                : equals != std::string_view::npos && !vnode_.empty()
                                    ? &named(listing_.vnodes, vnode_, vnode_place_)
                                    : nullptr;
        if (subject != nullptr && equals != std::string_view::npos)
            set(*subject, words.back(), trim(line.substr(equals + 1)), adds, place);
    }

    Listing take() { return std::move(listing_); }

private:
    /// Of "create queue workq" or "set queue workq enabled".
    Listed* subject_of(const std::vector<std::string_view>& words, const Place& place) {
        const std::string verb = lower_case(words[0]);
        const std::string kind = lower_case(words[1]);
        if ((verb != "create" && verb != "set") || words.size() < 3)
            return nullptr;
        if (kind == "server")
            return &listing_.server;
        if (kind == "queue" || kind == "resource")
            return &named(kind == "queue" ? listing_.queues : listing_.resources, words[2], place);
        return nullptr;
    }

    Listed& named(std::vector<Listed>& list, std::string_view name, const Place& place) {
        const auto [known, is_new] =
            positions_.try_emplace({&list, std::string(name)}, list.size());
        return is_new ? list.emplace_back(Listed{std::string(name), place}) : list[known->second];
    }

    static void set(Listed& subject, std::string_view key, std::string_view value, bool adds,
                    const Place& place) {
        if (value.size() > 1 && value.front() == '"' && value.back() == '"')
            value = value.substr(1, value.size() - 2);
        if (auto& known = subject.attributes;
            adds && !known.empty() && known.back().key == lower_case(key))
            known.back().value.append(",").append(value);
        else
            known.push_back({lower_case(key), printable(key), std::string(value), place});
    }

    Listing listing_;
    std::map<std::pair<const std::vector<Listed>*, std::string>, std::size_t> positions_;
    std::string vnode_; ///< whose attributes may follow
    Place vnode_place_;
};

} // namespace

Listing read_listing(const std::vector<std::filesystem::path>& files) {
    ListingReader reader;
    for (const std::filesystem::path& file : files) {
        Place place{file.string()};
        for (const std::string& line : slurmconf::read_lines(file)) {
            ++place.line;
            reader.read(line, place);
        }
    }
    return reader.take();
}

} // namespace mortise::pbs
