#pragma once

#include <cstdint>
#include <vector>

#include <boost/intrusive/list.hpp>

#include "hw/base/util/archive.hpp"

namespace ssdtlm {

/// Lists of indices, such as block numbers. An index is in at most one list, and can be removed
/// from any place in it in constant time. They take no memory before their first use.
class IndexLists {
 public:
  explicit IndexLists(std::uint32_t lists) : count_(lists) {}

  void append(std::uint32_t list, std::uint32_t index) {
    if (index >= nodes_.size()) {
      nodes_.resize(std::size_t{index} + 1);
      lists_.resize(count_);
    }
    lists_[list].push_back(nodes_[index]);
  }

  void remove(std::uint32_t index) { nodes_[index].unlink(); }

  [[nodiscard]] bool empty(std::uint32_t list) const {
    return lists_.empty() || lists_[list].empty();
  }
  [[nodiscard]] std::uint32_t front(std::uint32_t list) const {
    return index_of(lists_[list].front());
  }

  void persist(Archive& archive) {
    std::vector<std::uint32_t> indices;
    for (std::uint32_t list = 0; list < count_; ++list) {
      indices.clear();
      if (!empty(list)) {
        for (const Node& node : lists_[list]) indices.push_back(index_of(node));
      }
      archive(indices);
      if (!archive.restoring()) continue;
      for (const std::uint32_t index : indices) append(list, index);
    }
  }

 private:
  struct Node : boost::intrusive::list_base_hook<
                    boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    Node() = default;
    /// It keeps its place in a list when `nodes_` grows.
    Node(Node&& other) noexcept { swap_nodes(other); }
  };

  [[nodiscard]] std::uint32_t index_of(const Node& node) const {
    return static_cast<std::uint32_t>(&node - nodes_.data());
  }

  std::uint32_t count_;
  std::vector<Node> nodes_;
  std::vector<boost::intrusive::list<Node, boost::intrusive::constant_time_size<false>>> lists_;
};

}  // namespace ssdtlm
