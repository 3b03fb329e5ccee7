// Who keeps whom alive, by the collector's rules. The nodes are the objects, then the collectible load contexts.
#pragma once

#include <vector>

#include "diagnostics/snapshot/snapshot.h"

namespace hearth::diagnostics {

class ObjectGraph {
 public:
  using Node = u32;
  static constexpr Node kNoNode = ~0U;

  explicit ObjectGraph(const Snapshot& snapshot);

  // Objects are numbered by ascending address.
  Node nodeAt(Address address) const;
  Address addressOf(Node node) const { return addresses_[node]; }

  // For each node, the one before it on a shortest path from a root. kNoNode for what is dead.
  std::vector<Node> pathsFromRoots() const;
  // For each node, the next on a shortest path to `goal`, which leads to itself. kNoNode where there is no path.
  std::vector<Node> pathsTo(Node goal) const;

 private:
  struct Edge {
    Node from;
    Node to;
  };

  void addEdge(Node from, Address to);
  std::vector<Node> search(std::vector<Node> queue, Node Edge::* tail, Node Edge::* head) const;

  const Snapshot& snapshot_;
  std::vector<Address> addresses_;
  size_t objectCount_ = 0;
  std::vector<Edge> edges_;
};

}  // namespace hearth::diagnostics
