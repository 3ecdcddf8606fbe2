// fio's I/O logs. Version 3 stamps each line; in version 2 time passes only in `wait` lines.

#include <algorithm>

#include <fmt/format.h>

#include "tb/stimulus/trace/parse/cells.hpp"
#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/parse/table_layout.hpp"
#include "tb/stimulus/trace/parse/trace_format.hpp"

namespace ssdtlm {
namespace {

/// Zero for any line but the heading of a log.
int iolog_version(std::string_view line) {
  if (line.size() > 2 * std::string_view("fio version 2 iolog").size()) return 0;
  if (!same_word(line.substr(0, 3), "fio")) return 0;
  const std::string name = plain_name(line);
  if (name == "fioversion2iolog") return 2;
  return name == "fioversion3iolog" ? 3 : 0;
}

class FioParser final : public LineParser {
 public:
  FioParser(const TraceSample& /*sample*/, const Settings& settings)
      : unit_(chosen_time_unit(settings, in_microseconds)) {}

  bool parse(std::string_view line, TraceRecord& record, std::string_view& device) override {
    // fio appends to a log that exists, and the new part's clock starts again.
    if (const int version = iolog_version(line)) {
      version_ = version;
      start_ = now_;
      return false;
    }
    if (line.back() > '9') line = line.substr(0, line.rfind(" # trims need "));  // As we write.
    cells_.split(line);
    if (version_ == 0 && cells_.are_words()) return false;
    if (version_ == 0) throw InputError("no line 'fio version 2 iolog' or '... 3 iolog' is above");

    // Counted from the end, since a file's name may hold blanks.
    const std::size_t file = version_ == 3 ? 1 : 0;
    const std::size_t count = cells_.size();
    const std::string_view last = cells_[count - 1];
    if (same_word(last, "add") || same_word(last, "open") || same_word(last, "close")) return false;
    if (count < file + 4) throw InputError("the line lacks its file, action, offset or length");
    const std::string_view action = cells_[count - 3];
    if (version_ == 2 && same_word(action, "wait")) {
      constexpr std::uint64_t shortest_wait = 100;  // fio discards shorter ones.
      const std::uint64_t wait = parse_whole(cells_[count - 2], "wait");
      if (wait >= shortest_wait) now_ += TraceTime{wait} * unit_.picoseconds;
      return false;
    }
    const bool sync = same_word(action, "sync") || same_word(action, "datasync");
    record.op = sync ? HostOp::flush : named_operation(action);
    if (record.op != HostOp::flush) {
      record.offset = parse_whole(cells_[count - 2], "offset");
      record.size = parse_whole(last, "length");
    }
    if (version_ == 3) now_ = start_ + parse_time(cells_[0], unit_.picoseconds);
    record.time = now_;
    device = {cells_[file].begin(), cells_[count - 4].end()};
    return true;
  }

  [[nodiscard]] TimeUnit time_unit() const override { return unit_; }

  void remark(TraceRemarks& remarks) const override {
    if (now_ > 0) return;
    remarks.notes.emplace_back(
        "The log has no times, so all requests arrive at once unless trace.queue_depth is set.");
  }

 private:
  Cells cells_{any_blanks};
  TimeUnit unit_;
  int version_ = 0;
  TraceTime start_ = 0;
  TraceTime now_ = 0;
};

const Registration<TraceFormat> fio_format{
    {.name = "fio",
     .description = "fio's iolog, version 2 or 3; each file is a device",
     .make_parser = make_line_parser<FioParser>,
     .has_signature =
         [](const TraceSample& sample, const Settings&) {
           return std::ranges::any_of(sample.lines, iolog_version);
         },
     .devices_are_files = true}};

}  // namespace
}  // namespace ssdtlm
