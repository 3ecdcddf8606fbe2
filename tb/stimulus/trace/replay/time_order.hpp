#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "hw/base/util/fifo.hpp"
#include "tb/stimulus/trace/parse/trace_reader.hpp"

namespace ssdtlm {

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

  bool read_plausible(TraceRecord& record);
  void fill_window();

  TraceReader& reader_;
  std::size_t window_;
  std::optional<TraceRecord> ahead_;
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
