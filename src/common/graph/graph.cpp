#include "graph/graph.hpp"

#include <algorithm>

namespace gpuabi {
namespace {

// Gives an empty step that follows those from `first` on, which depend only on each other.
Step stepAfterAll(std::span<const Step> steps, std::size_t first) {
    std::vector<bool> isFollowed(steps.size() - first);
    for (const Step &inner : steps.subspan(first + 1)) {
        for (const std::size_t earlier : inner.follows) {
            isFollowed[earlier - first] = true;
        }
    }
    Step end{nullptr, noWork(), {}};
    for (std::size_t inner = 0; inner < isFollowed.size(); ++inner) {
        if (!isFollowed[inner]) {
            end.follows.push_back(first + inner);
        }
    }
    return end;
}

} // namespace

void Members::add(Context *context) {
    if (context == nullptr || context == first_) {
        return;
    }
    const std::lock_guard lock(mutex_);
    if (std::ranges::find(contexts_, context) == contexts_.end()) {
        contexts_.push_back(context);
        first_ = contexts_.front();
        areSeveral_ = contexts_.size() > 1;
    }
}

void Members::addAllOf(const Capture &capture) {
    for (Context *context : capture.members()) {
        add(context);
    }
}

bool Members::contains(const Context &context) const {
    const std::lock_guard lock(mutex_);
    return std::ranges::find(contexts_, &context) != contexts_.end();
}

bool Members::hasEnded() const {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(contexts_, [](const Context *each) { return !each->live; });
}

void Members::verify(ContextTable &contexts) const {
    if (areSeveral_) {
        contexts.verifyAll();
    } else if (Context *only = first_) {
        contexts.verify(*only);
    }
}

Graph::Graph(Tables &tables, const Graph *parent)
    : tables_(tables), members_(parent ? parent->members_ : std::make_shared<Members>()),
      isChild_(parent != nullptr) {}

Graph::~Graph() {
    for (const Node *node : nodes_.all()) {
        if (node->childHandle != nullptr) {
            tables_.graphs.remove(node->childHandle);
        }
    }
}

void Graph::hold(std::shared_ptr<Recording> recording) {
    members_->addAllOf(recording->capture());
    nodes_.append({*this, gpuGraphNodeTypeGraph, 0, nullptr});
    recording_ = std::move(recording);
}

void Graph::copy(const Graph &original) {
    if (original.hasMemoryNodes_) {
        fail(gpuErrorNotSupported, "a graph with allocation or free nodes cannot be cloned or be a "
                                   "child, since each address has one owner. Build it again.");
    }
    for (const Node *node : original.nodes_.all()) {
        if (node->child) {
            addChild(*node->child, node->follows);
        } else if (node->work) {
            add(node->work, node->follows);
        } else {
            hold(std::make_shared<Recording>(*original.recording_));
            nodes_[0].follows = node->follows;
        }
    }
}

std::size_t Graph::listNodes(std::span<gpuGraphNode_t> room) {
    if (recording_) {
        const std::lock_guard lock(listing_);
        const std::vector<Recording::Node> &recorded = recording_->nodes();
        for (std::size_t position = captured_.size(); position < recorded.size(); ++position) {
            captured_.append({*this, recorded[position].type, 0, nullptr, {}, position});
        }
    }
    const std::span added = nodes_.all().subspan(recording_ ? 1 : 0);
    auto next = room.begin();
    for (const auto list : {captured_.all(), added}) {
        const std::size_t fitting = std::min<std::size_t>(list.size(), room.end() - next);
        next = std::ranges::transform(list.first(fitting), next, &Node::handle).out;
    }
    std::fill(next, room.end(), nullptr);
    return captured_.size() + added.size();
}

const Graph::Node &Graph::own(gpuGraphNode_t named) const {
    const Node *node = tables_.nodes.find(named);
    if (node == nullptr || &node->graph != this) {
        fail(gpuErrorInvalidValue, static_cast<void *>(named),
             " is not a node of this graph. A clone has nodes of its own, which gpuGraphGetNodes "
             "lists.");
    }
    return *node;
}

std::vector<std::size_t> Graph::indicesOf(std::span<const gpuGraphNode_t> dependencies) const {
    std::vector<std::size_t> indices;
    indices.reserve(dependencies.size());
    bool followsCaptured = false;
    for (gpuGraphNode_t named : dependencies) {
        const Node &node = own(named);
        if (!node.position || !std::exchange(followsCaptured, true)) {
            indices.push_back(node.index);
        }
    }
    std::ranges::sort(indices);
    if (std::ranges::adjacent_find(indices) != indices.end()) {
        fail(gpuErrorInvalidValue, "a dependency is given twice. Name each node once.");
    }
    return indices;
}

std::vector<bool> Graph::ancestorsOf(std::span<const std::size_t> dependencies) const {
    std::vector<bool> isAncestor(nodes_.size());
    for (std::vector<std::size_t> open(dependencies.begin(), dependencies.end()); !open.empty();) {
        const std::size_t index = open.back();
        open.pop_back();
        if (!isAncestor[index]) {
            isAncestor[index] = true;
            open.insert(open.end(), nodes_[index].follows.begin(), nodes_[index].follows.end());
        }
    }
    return isAncestor;
}

Graph::Node &Graph::add(SharedWork work, std::vector<std::size_t> follows) {
    const gpuGraphNodeType type = work->type;
    const bool isAboutMemory = work->isAboutMemory();
    if (isAboutMemory && isChild_) {
        fail(gpuErrorNotSupported, "a child graph cannot allocate or free. Do that in its parent.");
    }
    members_->add(work->context);
    Node &node = nodes_.append({*this, type, nodes_.size(), std::move(work), std::move(follows)});
    hasMemoryNodes_ = hasMemoryNodes_ || isAboutMemory;
    return node;
}

Graph::Node &Graph::addChild(const Graph &original, std::vector<std::size_t> follows) {
    const auto child = std::make_shared<Graph>(tables_, this);
    child->copy(original);
    return nodes_.append({*this, gpuGraphNodeTypeGraph, nodes_.size(), nullptr, std::move(follows),
                          std::nullopt, child});
}

void Graph::addDependencies(std::span<const gpuGraphNode_t> from,
                            std::span<const gpuGraphNode_t> to) {
    // The lists are changed only once all the pairs are known to be good.
    std::map<std::size_t, std::vector<std::size_t>> changed;
    for (std::size_t pair = 0; pair < from.size(); ++pair) {
        const Node &earlier = own(from[pair]);
        const Node &later = own(to[pair]);
        if (&earlier == &later) {
            fail(gpuErrorInvalidValue, "pair ", pair, " makes a node follow itself.");
        }
        if (earlier.position && later.position) {
            fail(gpuErrorNotSupported, "pair ", pair,
                 " has two captured nodes. Order those with events while you capture them.");
        }
        std::vector<std::size_t> &follows =
            changed.try_emplace(later.index, nodes_[later.index].follows).first->second;
        const auto place = std::ranges::lower_bound(follows, earlier.index);
        if (place == follows.end() || *place != earlier.index) {
            follows.insert(place, earlier.index);
        } else if (!earlier.position && !later.position) {
            fail(gpuErrorInvalidValue, "pair ", pair, " exists already. Add each dependency once.");
        }
    }
    for (auto &[index, follows] : changed) {
        nodes_[index].follows = std::move(follows);
    }
}

void Graph::change(Node &node, SharedWork work) {
    members_->add(work->context);
    if (node.position) {
        recording_->setKernel(*node.position, *work);
    } else {
        node.work = std::move(work);
    }
}

// Keeps the order in which the nodes were added, as far as their dependencies allow.
std::vector<std::size_t> Graph::inOrder() const {
    enum class State : char { unseen, open, done };
    std::vector<State> states(nodes_.size(), State::unseen);
    std::vector<std::size_t> order;
    order.reserve(nodes_.size());
    // It has each node that is being visited, and how many of its dependencies are done.
    std::vector<std::pair<std::size_t, std::size_t>> path;
    const auto visit = [&](std::size_t index) {
        if (states[index] == State::open) {
            fail(gpuErrorInvalidValue, "the graph's dependencies form a cycle.",
                 recording_ ? " Its captured nodes count as one." : "", " Remove one of them.");
        }
        if (states[index] == State::unseen) {
            states[index] = State::open;
            path.emplace_back(index, 0);
        }
    };
    for (std::size_t first = 0; first < nodes_.size(); ++first) {
        for (visit(first); !path.empty();) {
            auto &[index, done] = path.back();
            if (const std::vector<std::size_t> &follows = nodes_[index].follows;
                done < follows.size()) {
                visit(follows[done++]);
            } else {
                states[index] = State::done;
                order.push_back(index);
                path.pop_back();
            }
        }
    }
    return order;
}

void Graph::unfoldInto(std::vector<Step> &steps, std::optional<std::size_t> after) const {
    std::vector<std::size_t> lastStepOf(nodes_.size());
    if (steps.empty()) {
        steps.reserve(nodes_.size());
    }
    for (const std::size_t index : inOrder()) {
        const Node &node = nodes_[index];
        Step step{node.handle, node.work ? node.work : noWork(), {}};
        for (const std::size_t earlier : node.follows) {
            step.follows.push_back(lastStepOf[earlier]);
        }
        if (step.follows.empty() && after) {
            step.follows.push_back(*after);
        }
        if (!node.work && !node.child) {
            step.recording = recording_;
        }
        steps.push_back(std::move(step));
        if (node.child) {
            const std::size_t first = steps.size() - 1;
            node.child->unfoldInto(steps, first);
            steps[first].childSteps = steps.size() - first - 1;
            steps.push_back(stepAfterAll(steps, first));
        }
        lastStepOf[index] = steps.size() - 1;
    }
}

} // namespace gpuabi
