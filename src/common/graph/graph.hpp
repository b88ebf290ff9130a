// A graph as the program sees it: nodes, and the dependencies between them. What was captured stays
// in the vendor's graph, and is ordered with the other nodes as a whole.
#pragma once

#include "graph/recording.hpp"
#include "handles/handle_list.hpp"

namespace gpuabi {

// The contexts with which a graph or an instance ends. A teardown may read it at any time.
class Members {
public:
    void add(Context *context);
    void addAllOf(const Capture &capture);
    bool contains(const Context &context) const;
    bool hasEnded() const;
    // Ends any that another library has ended, which destroys this object too.
    void verify(ContextTable &contexts) const;
    bool areSeveral() const { return areSeveral_; }

private:
    mutable Mutex<LockRank::innermost> mutex_;
    std::vector<Context *> contexts_;
    std::atomic<Context *> first_{nullptr};
    std::atomic<bool> areSeveral_{false};
};

// One node of an instance. Child graphs have been unfolded, and each step comes after those that it
// follows.
struct Step {
    gpuGraphNode_t node;
    SharedWork work;
    std::vector<std::size_t> follows;
    // The captured part of a graph has this in place of work.
    std::shared_ptr<const Recording> recording = {};
    // A child graph's steps lie between two empty ones. The first has the child's node, and counts
    // the steps up to the second.
    std::size_t childSteps = 0;
};

class Graph {
public:
    struct Node {
        Graph &graph;
        gpuGraphNodeType type;
        std::size_t index; // All captured nodes have that of the one which stands for them.
        SharedWork work;
        std::vector<std::size_t> follows = {};
        std::optional<std::size_t> position = {}; // A captured node's place in the recording.
        std::shared_ptr<Graph> child = {};
        gpuGraph_t childHandle = nullptr;
        gpuGraphNode_t handle = nullptr;
    };

    struct Tables {
        HandleList<Node>::Table nodes;
        HandleTable<gpuGraph_t, Graph> graphs;
    };

    // Memory that allocation nodes have had. Its last holder keeps it reserved.
    struct Block {
        std::size_t allocatedBy;
        std::optional<std::size_t> freedBy = {};
    };

    // A child shares its parent's members.
    explicit Graph(Tables &tables, const Graph *parent = nullptr);
    Graph(const Graph &) = delete;
    Graph &operator=(const Graph &) = delete;
    ~Graph();

    // The graph must be empty for these two.
    void hold(std::shared_ptr<Recording> recording);
    void copy(const Graph &original);

    Members &members() const { return *members_; }
    bool isChild() const { return isChild_; }
    bool isOnlyCaptured() const { return recording_ && nodes_.size() == 1; }
    // The first must be asked only of a graph that has captured nodes.
    Recording &recording() const { return *recording_; }
    const Node &at(std::size_t index) const { return nodes_[index]; }

    // Stores as many as fit, and null in the rest of the room. Returns how many there are.
    std::size_t listNodes(std::span<gpuGraphNode_t> room);
    // Checks a new node's dependencies.
    std::vector<std::size_t> indicesOf(std::span<const gpuGraphNode_t> dependencies) const;
    // Gives, for each node, whether a new one with these dependencies would come after it.
    std::vector<bool> ancestorsOf(std::span<const std::size_t> dependencies) const;

    Node &add(SharedWork work, std::vector<std::size_t> follows);
    Node &addChild(const Graph &original, std::vector<std::size_t> follows);
    void addDependencies(std::span<const gpuGraphNode_t> from, std::span<const gpuGraphNode_t> to);
    void change(Node &node, SharedWork work);

    // Appends the graph's steps. Its first ones follow the step `after`, if there is one.
    void unfoldInto(std::vector<Step> &steps, std::optional<std::size_t> after) const;

    bool hasMemoryNodes() const { return hasMemoryNodes_; }
    gpuGraph_t handle = nullptr; // It is set only for a graph that a capture gave.
    std::map<void *, Block> blocks;
    std::weak_ptr<const void> soleInstance; // It is kept only for a graph with memory nodes.

private:
    const Node &own(gpuGraphNode_t named) const;
    std::vector<std::size_t> inOrder() const;

    Tables &tables_;
    const std::shared_ptr<Members> members_;
    const bool isChild_;
    bool hasMemoryNodes_ = false;
    std::shared_ptr<Recording> recording_;
    // If there is a recording, the first of these stands for it.
    HandleList<Node> nodes_{tables_.nodes};
    Mutex<LockRank::graphNodes> listing_;
    HandleList<Node> captured_{tables_.nodes}; // They are made when they are first asked for.
};

} // namespace gpuabi
