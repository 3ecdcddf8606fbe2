#pragma once

#include <cstdint>
#include <vector>

#include "hw/base/util/archive.hpp"
#include "hw/base/util/cache_hint.hpp"

namespace ssdtlm {

/// Numbered queues of blocks, from any place in which a block can be taken at once. A block is in
/// at most one of them.
class BlockLists {
 public:
  explicit BlockLists(std::uint32_t lists) : lists_(lists) {}

  void append(std::uint32_t list, std::uint32_t block) {
    const std::uint32_t node = lists_ + block;
    // Made on first use: each list's head, and each block, begins as a ring of its own.
    for (auto made = static_cast<std::uint32_t>(links_.size()); made <= node; ++made) {
      links_.push_back({made, made});
    }
    links_[node] = {links_[list].previous, list};
    links_[links_[node].previous].next = node;
    links_[list].previous = node;
  }

  void remove(std::uint32_t block) {
    const Link link = links_[lists_ + block];
    links_[link.previous].next = link.next;
    links_[link.next].previous = link.previous;
  }

  void prefetch(std::uint32_t block) const {
    if (lists_ + block < links_.size()) load_soon(&links_[lists_ + block]);
  }

  [[nodiscard]] bool empty(std::uint32_t list) const {
    return links_.empty() || links_[list].next == list;
  }
  [[nodiscard]] std::uint32_t front(std::uint32_t list) const { return links_[list].next - lists_; }

  void persist(Archive& archive) {
    std::vector<std::uint32_t> blocks;
    for (std::uint32_t list = 0; list < lists_; ++list) {
      blocks.clear();
      for (auto node = empty(list) ? list : links_[list].next; node != list;
           node = links_[node].next)
        blocks.push_back(node - lists_);
      archive(blocks);
      if (!archive.restoring()) continue;
      for (const std::uint32_t block : blocks) append(list, block);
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
