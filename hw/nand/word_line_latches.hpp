#pragma once

#include <cstdint>
#include <vector>

#include "hw/protocol/onfi.hpp"

namespace ssdtlm {

/// The pages that a die has taken for its next one-shot program: whole word lines, plane by plane.
class WordLineLatches {
 public:
  WordLineLatches(const Geometry& geometry, std::uint32_t pages)
      : geometry_(geometry), pages_(pages) {}

  /// Throws a Fault if the step leaves out a part of a word line.
  void admit(const OnfiStep& step) {
    if (pages_ > 1 || step.command == OnfiCommand::program_page) take(step);
  }
  [[nodiscard]] bool empty() const { return ops_.empty(); }
  void clear() { ops_.clear(); }

  /// The pages that are programmed as one with that of the operation.
  [[nodiscard]] std::uint32_t pages_with(const FlashOp& op) const {
    return op.command == FlashCommand::program && !op.slc ? pages_ : 1;
  }
  /// Whether a later page of its word line stands for it in a multi-plane command.
  [[nodiscard]] bool is_lower_page(const FlashOp& op) const {
    return pages_with(op) > 1 && op.address.page % pages_ != pages_ - 1;
  }

  [[nodiscard]] std::uint32_t pages() const { return pages_; }
  /// The program of only that page of each word line, as `last` would start it. It lasts until the
  /// next call.
  Tenure& program_of_page(std::uint32_t page, const Tenure& whole, OnfiCommand last);

 private:
  void take(const OnfiStep& step);

  const Geometry& geometry_;
  std::uint32_t pages_;
  std::vector<FlashOp*> ops_;
  Tenure part_;
};

}  // namespace ssdtlm
