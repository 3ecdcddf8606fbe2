#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/util/archive.hpp"

namespace ssdtlm {

/// Doubly linked lists of indices, such as block numbers. An index is in at most one list, and can
/// be removed from any place in it in constant time.
class IndexLists {
 public:
  explicit IndexLists(std::uint32_t lists) : lists_(lists) {}

  void append(std::uint32_t list, std::uint32_t index) {
    const std::uint32_t node = lists_ + index;
    // Made on first use: each list's head, and each index, begins as a ring of its own.
    for (auto made = static_cast<std::uint32_t>(links_.size()); made <= node; ++made) {
      links_.push_back({made, made});
    }
    links_[node] = {links_[list].previous, list};
    links_[links_[node].previous].next = node;
    links_[list].previous = node;
  }

  void remove(std::uint32_t index) {
    const Link link = links_[lists_ + index];
    links_[link.previous].next = link.next;
    links_[link.next].previous = link.previous;
  }

  [[nodiscard]] bool empty(std::uint32_t list) const {
    return links_.empty() || links_[list].next == list;
  }
  [[nodiscard]] std::uint32_t front(std::uint32_t list) const { return links_[list].next - lists_; }

  void persist(Archive& archive) {
    std::vector<std::uint32_t> indices;
    for (std::uint32_t list = 0; list < lists_; ++list) {
      indices.clear();
      for (auto node = empty(list) ? list : links_[list].next; node != list;
           node = links_[node].next)
        indices.push_back(node - lists_);
      archive(indices);
      if (!archive.restoring()) continue;
      for (const std::uint32_t index : indices) append(list, index);
    }
  }

 private:
  struct Link {
    std::uint32_t previous;
    std::uint32_t next;
  };

  std::uint32_t lists_;
  std::vector<Link> links_;
};

}  // namespace ssdtlm
