// One copy of a large value for all who have it: a long queue is mostly many jobs of few kinds.
#pragma once

#include <memory>
#include <unordered_map>

namespace mortise {

/// It cannot be changed, so any thread may read it.
template <typename Value>
class Interned {
public:
    Interned(Value value) : value_(std::make_shared<const Value>(std::move(value))) {}

    const Value& operator*() const { return *value_; }
    const Value* operator->() const { return value_.get(); }

private:
    std::shared_ptr<const Value> value_;
};

template <typename Value>
class Interner {
public:
    /// `kind` only says where to look. Unequal values of one kind cost memory, and stay apart.
    Interned<Value> intern(std::size_t kind, Value value) {
        const auto last = last_of_kind_.find(kind);
        if (last != last_of_kind_.end() && *last->second == value)
            return last->second;
        return last_of_kind_.insert_or_assign(kind, std::move(value)).first->second;
    }

private:
    std::unordered_map<std::size_t, Interned<Value>> last_of_kind_;
};

} // namespace mortise
