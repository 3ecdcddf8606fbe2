#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "firmware/hal/hal.hpp"
#include "hw/base/environment.hpp"

namespace ssdtlm {

/// The blocks that are bad from the factory. The datasheet tells how many a plane has at most, and
/// only the marks in the dies tell which. Firmware is built before it can read those.
class FactoryBadBlocks {
 public:
  /// There are none if a layer below keeps them `hidden`.
  explicit FactoryBadBlocks(const Environment& environment, bool hidden = false);

  [[nodiscard]] std::uint32_t most_per_plane() const { return most_per_plane_; }

  /// Calls `use` once `of` is complete, which is before the first command. If the datasheet allows
  /// no bad block, that is at once.
  void when_known(std::function<void()> use);
  /// In ascending order.
  [[nodiscard]] const std::vector<std::uint32_t>& of(PlaneId plane) const {
    return marked_[raw(plane)];
  }

  /// At the first boot: reads the spare area of every block's first page, if anyone has asked.
  void scan(Hal& hal, Task& task);
  /// For recovery, which reads those pages anyway: each mark in its plane's order, and then the
  /// end.
  void found(PageAddress block);
  void all_found();

 private:
  const Geometry& geometry_;
  std::uint32_t most_per_plane_;
  std::vector<std::vector<std::uint32_t>> marked_;
  std::vector<std::function<void()>> users_;
};

}  // namespace ssdtlm
