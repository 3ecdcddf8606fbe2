#pragma once

#include <deque>
#include <vector>

namespace ssdtlm {

template <class Node>
struct ChainLink {
  Node* older = nullptr;
  Node* newer = nullptr;
};

/// A list from oldest to newest, threaded through its nodes. It is one pointer, null when empty, so
/// that an AddressTable can hold one for each translation page.
template <class Node, ChainLink<Node> Node::*Link>
class Chain {
 public:
  [[nodiscard]] bool empty() const { return oldest_ == nullptr; }
  [[nodiscard]] Node* oldest() const { return oldest_; }
  [[nodiscard]] Node* newest() const { return (oldest_->*Link).older; }
  /// Null after the newest.
  [[nodiscard]] Node* after(const Node& node) const {
    return (node.*Link).newer == oldest_ ? nullptr : (node.*Link).newer;
  }

  void add_newest(Node& node) {
    if (empty()) {
      node.*Link = {&node, &node};
      oldest_ = &node;
      return;
    }
    node.*Link = {newest(), oldest_};
    (newest()->*Link).newer = &node;
    (oldest_->*Link).older = &node;
  }

  void add_oldest(Node& node) {
    add_newest(node);
    oldest_ = &node;
  }

  void remove(Node& node) {
    if (&node == oldest_) oldest_ = after(node);
    const ChainLink<Node> link = node.*Link;
    (link.older->*Link).newer = link.newer;
    (link.newer->*Link).older = link.older;
  }

  void renew(Node& node) {
    remove(node);
    add_newest(node);
  }

  bool operator==(const Chain&) const = default;

 private:
  Node* oldest_ = nullptr;
};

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
