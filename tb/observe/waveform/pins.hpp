#pragma once

#include <cstdint>
#include <vector>

#include "hw/protocol/onfi.hpp"
#include "hw/protocol/spans.hpp"
#include "tb/observe/waveform/change_queue.hpp"

namespace ssdtlm {

/// The wires of one channel, as a logic analyser would see its spans.
class Pins {
 public:
  Pins(const Geometry& geometry, std::uint32_t channel, WaveLayout& layout, ChangeQueue& changes);

  void show(const BusSpan& span);
  void show(const Tenure& tenure);

 private:
  void latch_cycles(const BusSpan& span, std::uint32_t enable, std::uint64_t bytes);
  /// The address cycles, with the first in the lowest byte.
  [[nodiscard]] std::uint64_t address_of(const BusSpan& span) const;
  void show_busy(DiePosition die, const FlashOp& op, Time from, Time to);
  void pulse(std::uint32_t pin, Time from, Time to, std::uint64_t during, std::uint64_t after) {
    changes_.change(pin, from, during);
    changes_.change(pin, to, after);
  }

  const Geometry& geometry_;
  std::uint32_t channel_;
  ChangeQueue& changes_;
  std::uint32_t cle_ = 0;
  std::uint32_t ale_ = 0;
  std::uint32_t we_n_ = 0;
  std::uint32_t dq_ = 0;
  std::vector<std::uint32_t> ce_n_;
  std::vector<std::uint32_t> rb_n_;
  std::vector<Time> reading_until_;  ///< For each of those lines.
};

}  // namespace ssdtlm
