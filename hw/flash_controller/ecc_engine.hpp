#pragma once

#include <cstdint>

#include "hw/base/kernel/pipe.hpp"
#include "hw/context.hpp"
#include "hw/flash_controller/error_model.hpp"

namespace ssdtlm {

/// One channel's ECC: an encoder and a decoder, each a pipeline with a latency and a throughput.
class EccEngine {
 public:
  EccEngine(HardwareContext& context, std::uint32_t channel);

  [[nodiscard]] std::uint32_t codeword() const { return codeword_; }

  void encode(FlashOp& op, std::uint32_t bytes) {
    if (timed_) pass(encoder_, op, bytes);
  }

  /// Returns false if the read is to be tried again. After the last try, the sectors of the
  /// codewords that still fail are marked as lost.
  bool decode(FlashOp& op, std::uint32_t bytes, CellCondition cells) {
    if (timed_) pass(decoder_, op, bytes);
    return errors_.error_free() || op.die_failed || correct(op, cells);
  }

 private:
  struct Pipeline {
    Pipe pipe;
    Time latency;
    Signal busy;
  };

  void pass(Pipeline& pipeline, FlashOp& op, std::uint32_t bytes);
  bool correct(FlashOp& op, CellCondition cells);
  bool lose(FlashOp& op, std::uint32_t first_sector, std::uint32_t end_sector) const;

  HardwareContext& context_;
  std::uint32_t codeword_;
  Rate rate_;
  Pipeline encoder_;
  Pipeline decoder_;
  bool timed_;
  ErrorModel errors_;
  std::uint32_t most_retries_ = 0;
  Random* random_ = nullptr;
  std::uint64_t& retries_;
  std::uint64_t& uncorrectable_;
  std::uint64_t failures_here_ = 0;
  Signal failures_signal_;
};

}  // namespace ssdtlm
