// A list whose elements each have a handle and never move. Several elements share one allocation
// and one entry of a table, which makes adding one several times as quick.
#pragma once

#include "handles/handle_table.hpp"

#include <array>
#include <optional>
#include <span>

namespace gpuabi {

// The element must have a member called `handle`.
template <class Element>
class HandleList {
    using Handle = decltype(Element::handle);
    using Group = std::array<std::optional<Element>, handleSpacing>;

public:
    // It finds the elements of all the lists that were given it.
    class Table {
    public:
        // This takes no lock.
        Element *find(Handle handle) const {
            const std::size_t place = wordOf(handle) % handleSpacing;
            Group *group = groups_.find(reinterpret_cast<Handle>(wordOf(handle) - place));
            if (group == nullptr) {
                return nullptr;
            }
            std::optional<Element> &element = (*group)[place];
            return element ? &*element : nullptr;
        }

    private:
        friend HandleList;
        HandleTable<Handle, Group> groups_;
    };

    explicit HandleList(Table &table) : table_(table) {}
    HandleList(const HandleList &) = delete;
    HandleList &operator=(const HandleList &) = delete;

    ~HandleList() {
        for (std::size_t first = 0; first < size(); first += handleSpacing) {
            table_.groups_.remove(elements_[first]->handle);
        }
    }

    std::size_t size() const { return elements_.size(); }
    Element &operator[](std::size_t index) const { return *elements_[index]; }
    std::span<Element *const> all() const { return elements_; }

    Element &append(Element element) {
        const std::size_t place = size() % handleSpacing;
        if (place == 0) {
            // Nothing may fail once the group is in the table.
            if (size() == elements_.capacity()) {
                elements_.reserve(2 * (size() + handleSpacing));
            }
            const auto group = std::make_shared<Group>();
            element.handle = table_.groups_.add(group);
            last_ = group.get();
        } else {
            element.handle = reinterpret_cast<Handle>(wordOf(elements_.back()->handle) + 1);
        }
        return *elements_.emplace_back(&(*last_)[place].emplace(std::move(element)));
    }

private:
    Table &table_;
    Group *last_ = nullptr;
    std::vector<Element *> elements_;
};

} // namespace gpuabi
