// Reads and edits the nodes of a graph, mostly while a stream is capturing it. The HIP back end
// does this where HIP's own handling of a call is missing or faulty.
#pragma once

#include "hip/api.hpp"

#include <vector>

namespace gpuabi::hip {

// The state of a stream's capture. `last` has the nodes that the stream's next work will follow.
struct Frontier {
    int status = captureStatusNone;
    unsigned long long id = 0;
    Graph graph = nullptr;
    std::vector<Node> last;
};

Frontier frontierOf(const Api &api, Stream stream);

std::vector<Node> nodesOf(const Api &api, Graph graph);
gpuGraphNodeType typeOf(const Api &api, Node node);

// Returns the kernels that the graph launches, sorted.
std::vector<Function> kernelsOf(const Api &api, Graph graph);

// Appends an empty node to what the stream has captured.
void captureNothing(const Api &api, Stream stream);

// Appends a node that waits, at each launch, for an event outside the graph.
void captureExternalWait(const Api &api, Stream stream, Event event);

// Appends a node that records the event at each launch.
void captureExternalRecord(const Api &api, Stream stream, Event event);

// Makes the stream's next work follow the nodes of `awaited` too. Returns false if the stream is
// not in the same capture.
bool followInCapture(const Api &api, Stream stream, const Frontier &awaited);

// Makes the capturing stream follow every branch of the graph that it does not follow yet. Returns
// false if there is none.
bool joinLooseBranches(const Api &api, Stream stream);

// These end a capture without joining its loose branches.
Graph endCaptureAsItIs(const Api &api, Stream stream);
void discardCapture(const Api &api, Stream stream) noexcept;

} // namespace gpuabi::hip
