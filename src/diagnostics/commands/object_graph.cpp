#include "diagnostics/commands/object_graph.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "diagnostics/failure.h"

namespace hearth::diagnostics {

ObjectGraph::ObjectGraph(const Snapshot& snapshot) : snapshot_(snapshot) {
  snapshot.forEachObject([&](const HeapObject& object) { addresses_.push_back(object.address); });
  objectCount_ = addresses_.size();
  std::unordered_set<Address> collectible;
  for (const ContextInfo& context : snapshot.description().contexts) {
    if (context.isCollectible && collectible.insert(context.address).second) addresses_.push_back(context.address);
  }
  if (addresses_.size() >= kNoNode) fail("the heap has more than {} objects", kNoNode - 1);
  std::sort(addresses_.begin() + static_cast<ptrdiff_t>(objectCount_), addresses_.end());

  Node node = 0;
  snapshot.forEachObject([&](const HeapObject& object) {
    object.forEachReference([&](u64 /*offset*/, Address target) { addEdge(node, target); });
    if (collectible.contains(object.type->context)) addEdge(node, object.type->context);
    ++node;
  });
  for (const Link& link : snapshot.description().links) addEdge(nodeAt(link.from), link.to);
}

ObjectGraph::Node ObjectGraph::nodeAt(Address address) const {
  const std::span all(addresses_);
  for (const std::span<const Address> part : {all.first(objectCount_), all.subspan(objectCount_)}) {
    const auto found = std::ranges::lower_bound(part, address);
    if (found != part.end() && *found == address) return static_cast<Node>(&*found - all.data());
  }
  return kNoNode;
}

void ObjectGraph::addEdge(Node from, Address to) {
  if (const Node target = nodeAt(to); from != kNoNode && target != kNoNode) edges_.push_back({from, target});
}

std::vector<ObjectGraph::Node> ObjectGraph::pathsFromRoots() const {
  std::vector<Node> roots;
  for (const Link& link : snapshot_.description().links) {
    if (const Node node = nodeAt(link.to); link.from == 0 && node != kNoNode) roots.push_back(node);
  }
  return search(std::move(roots), &Edge::from, &Edge::to);
}

std::vector<ObjectGraph::Node> ObjectGraph::pathsTo(Node goal) const { return search({goal}, &Edge::to, &Edge::from); }

// Breadth first, over the edges sorted by their tails.
std::vector<ObjectGraph::Node> ObjectGraph::search(std::vector<Node> queue, Node Edge::* tail,
                                                   Node Edge::* head) const {
  std::vector<size_t> firstEdge(addresses_.size() + 1);
  for (const Edge& edge : edges_) ++firstEdge[edge.*tail];
  std::partial_sum(firstEdge.begin(), firstEdge.end(), firstEdge.begin());
  std::vector<Node> heads(edges_.size());
  for (const Edge& edge : edges_) heads[--firstEdge[edge.*tail]] = edge.*head;

  std::vector<Node> reachedFrom(addresses_.size(), kNoNode);
  for (const Node start : queue) reachedFrom[start] = start;
  for (size_t done = 0; done < queue.size(); ++done) {
    const Node node = queue[done];
    for (size_t edge = firstEdge[node]; edge < firstEdge[node + 1]; ++edge) {
      if (reachedFrom[heads[edge]] != kNoNode) continue;
      reachedFrom[heads[edge]] = node;
      queue.push_back(heads[edge]);
    }
  }
  return reachedFrom;
}

}  // namespace hearth::diagnostics
