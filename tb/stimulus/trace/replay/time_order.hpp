#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "hw/base/util/fifo.hpp"
#include "tb/stimulus/trace/parse/trace_reader.hpp"

namespace ssdtlm {

/// The clock ends after 213 days; the rest is for the drive to finish in.
inline constexpr TraceTime longest_replay = TraceTime{200} * 86400 * ps_per_second;

/// Puts a reader's requests in order of time, holding back a bounded number of them.
/// Requests of equal time keep their order.
class TimeOrder {
 public:
  TimeOrder(TraceReader& reader, const Settings& settings);

  bool next(TraceRecord& record);
  /// The rows read so far, which run ahead of those given, and the time that they span.
  [[nodiscard]] std::uint64_t rows_read() const { return rows_read_; }
  [[nodiscard]] TraceTime span_read() const { return latest_ - earliest_; }
  void remark(TraceRemarks& remarks) const;

 private:
  struct Later {
    bool operator()(const TraceRecord& a, const TraceRecord& b) const {
      if (a.time != b.time) return a.time > b.time;
      // A line may hold a flush and then a request.
      return a.line != b.line ? a.line > b.line : a.op != HostOp::flush && b.op == HostOp::flush;
    }
  };

  /// Whether so many rows follow the one last taken; they are then in `ahead_`.
  bool look_ahead(std::size_t rows);
  /// Of the row last taken, which is far from the one before it.
  bool is_absurd(TraceTime time);
  bool read_plausible(TraceRecord& record);
  void fill_window();

  TraceReader& reader_;
  std::size_t window_;
  Fifo<TraceRecord> ahead_;
  std::optional<TraceTime> last_read_;
  std::optional<TraceTime> last_given_;
  std::uint64_t rows_read_ = 0;
  TraceTime earliest_ = 0;
  TraceTime latest_ = 0;
  // Most rows are in order, and only the others pay for a heap.
  Fifo<TraceRecord> in_order_;
  std::priority_queue<TraceRecord, std::vector<TraceRecord>, Later> stragglers_;
  LineTally unsorted_;
  LineTally too_late_;
  LineTally absurd_;
};

}  // namespace ssdtlm
