#pragma once

#include <deque>
#include <vector>

namespace ssdtlm {

/// Nodes that never move, and are reused as they were left.
template <class Node>
class NodePool {
 public:
  Node& take() {
    if (free_.empty()) return nodes_.emplace_back();
    Node& node = *free_.back();
    free_.pop_back();
    return node;
  }
  void give_back(Node& node) { free_.push_back(&node); }

 private:
  std::deque<Node> nodes_;
  std::vector<Node*> free_;
};

}  // namespace ssdtlm
