#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "hw/context.hpp"
#include "tb/observe/host_request.hpp"
#include "tb/observe/results/json.hpp"

namespace ssdtlm {

/// Judges whether throughput and write amplification have stopped drifting, after SNIA's test of
/// five rounds, and gives confidence intervals from the means of ten batches.
class Settling final : public CompletionListener {
 public:
  explicit Settling(const HardwareContext& hardware);

  /// It is called whenever a verdict may have changed.
  void on_progress(std::function<void()> handler) { handler_ = std::move(handler); }
  /// The drive's counters have been set to zero.
  void restart();
  void completed(const Completion& completion) override;

  [[nodiscard]] std::uint64_t requests() const { return now_.requests; }
  /// With those of the warm-up.
  [[nodiscard]] std::uint64_t all_bytes_written() const {
    return written_before_ + now_.bytes_written;
  }
  [[nodiscard]] bool settled() const;
  /// Whether that holds for the second half of the requests, so that a warm-up can end.
  [[nodiscard]] bool has_warmed_up() const;
  /// Whether the figures have settled, and are known well enough to end the run.
  [[nodiscard]] bool is_precise() const;
  /// The half-widths of the 95% intervals; null for a run that is too short.
  [[nodiscard]] Json confidence() const;

 private:
  /// Sums since the start.
  struct Mark {
    Time at{};
    std::uint64_t requests = 0;
    double latency_us = 0;
    std::uint64_t bytes = 0;
    std::uint64_t bytes_written = 0;
    std::uint64_t bytes_programmed = 0;
    std::uint64_t reclaiming = 0;  ///< Erases of data, and programs for GC, merges and folds.
  };
  struct Ratio {
    [[nodiscard]] double value() const { return over / under; }

    double over;
    double under;
  };
  using Figure = Ratio (*)(const Mark&, const Mark&);

  /// The ends of so many equal parts of the marks from `first` on, and their start. Empty if the
  /// parts would be too small to judge.
  [[nodiscard]] std::vector<Mark> parts(std::size_t count, std::size_t first) const;
  static std::vector<double> values(const std::vector<Mark>& ends, Figure figure);
  [[nodiscard]] bool is_steady(std::size_t first, double greatest_slope) const;
  [[nodiscard]] std::optional<double> half_width(Figure figure) const;

  static Ratio iops(const Mark& from, const Mark& to);
  static Ratio mb_per_s(const Mark& from, const Mark& to);
  static Ratio amplification(const Mark& from, const Mark& to);
  static Ratio latency(const Mark& from, const Mark& to);

  const HardwareContext& hardware_;
  std::function<void()> handler_;
  std::uint64_t written_before_ = 0;
  Mark now_;
  std::vector<Mark> marks_;
  std::uint64_t stride_ = 1;  ///< The requests between two marks. It doubles as they grow many.
};

}  // namespace ssdtlm
