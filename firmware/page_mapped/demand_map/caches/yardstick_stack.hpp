#pragma once

#include <array>
#include <cstdint>

#include "firmware/page_mapped/demand_map/age_list.hpp"

namespace ssdtlm {

/// A place in S-FTL's LRU stack: its top, or a yardstick one or two thirds of the way down.
enum class Yardstick : std::uint8_t { top, first, second };

/// An LRU stack, kept as three thirds so that its yardsticks need no search. A node has the members
/// `link` and `third`.
template <class Node>
class YardstickStack {
 public:
  [[nodiscard]] std::uint32_t size() const { return sizes_[0] + sizes_[1] + sizes_[2]; }

  [[nodiscard]] Node& bottom() {
    return thirds_[sizes_[2] != 0 ? 2 : sizes_[1] != 0 ? 1 : 0].front();
  }

  void insert(Node& node, Yardstick at) {
    thirds_[enter(node, static_cast<std::uint8_t>(at))].push_back(node);
    balance();
  }

  void remove(Node& node) {
    leave(node);
    balance();
  }

 private:
  std::uint8_t enter(Node& node, std::uint8_t third) {
    ++sizes_[third];
    return node.third = third;
  }

  Node& leave(Node& node) {
    node.link.unlink();
    --sizes_[node.third];
    return node;
  }

  void sink(std::uint8_t from) {
    Node& node = leave(thirds_[from].front());
    thirds_[enter(node, from + 1)].push_back(node);
  }

  void raise(std::uint8_t from) {
    Node& node = leave(thirds_[from].back());
    thirds_[enter(node, from - 1)].push_front(node);
  }

  /// Rounding up keeps both yardsticks below the page that was used last.
  void balance() {
    const std::uint32_t above_first = (size() + 2) / 3;
    const std::uint32_t above_second = (2 * size() + 2) / 3;
    while (sizes_[0] > above_first) sink(0);
    while (sizes_[0] + sizes_[1] > above_second) sink(1);
    while (sizes_[0] + sizes_[1] < above_second) raise(2);
    while (sizes_[0] < above_first) raise(1);
  }

  std::array<AgeList<Node, &Node::link>, 3> thirds_;
  std::array<std::uint32_t, 3> sizes_{};
};

}  // namespace ssdtlm
