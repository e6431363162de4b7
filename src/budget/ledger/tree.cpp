#include "budget/ledger/tree.hpp"

#include <algorithm>

namespace mortise::ledger {

void Tree::add(const std::string& project, Day since, const std::string& parent) {
    auto& history = parents_[project];
    if (!history.empty())
        children_[history.back().second].erase(project);
    history.emplace_back(since, parent);
    children_[parent].insert(project);
}

const std::string* Tree::parent(const std::string& project, Day day) const {
    const auto known = parents_.find(project);
    if (known == parents_.end())
        return nullptr;
    const auto& history = known->second;
    const auto later = std::find_if(history.begin() + 1, history.end(),
                                    [&](const auto& entry) { return entry.first > day; });
    return &std::prev(later)->second;
}

std::vector<std::string> Tree::above(const std::string& project, Day day) const {
    std::vector<std::string> names;
    for (const std::string* name = parent(project, day);
         name != nullptr && !name->empty() && *name != project &&
         std::ranges::count(names, *name) == 0;
         name = parent(*name, day))
        names.push_back(*name);
    return names;
}

std::set<std::string> Tree::family(const std::string& project) const {
    std::set<std::string> names{project};
    for (std::vector open{&project}; !open.empty();) {
        const auto children = children_.find(*open.back());
        open.pop_back();
        if (children != children_.end())
            for (const std::string& child : children->second)
                if (names.insert(child).second)
                    open.push_back(&child);
    }
    return names;
}

bool Tree::has_children(const std::string& project) const {
    const auto children = children_.find(project);
    return children != children_.end() && !children->second.empty();
}

} // namespace mortise::ledger
