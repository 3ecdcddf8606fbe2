// The default output of Linux's blkparse. It shows a request at each step through the block
// layer, so one step is replayed: D, when it goes to the drive, or Q, when it is queued.

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "tb/stimulus/trace/input/line_reader.hpp"
#include "tb/stimulus/trace/parse/cells.hpp"
#include "tb/stimulus/trace/parse/numbers.hpp"
#include "tb/stimulus/trace/parse/trace_format.hpp"

namespace ssdtlm {
namespace {

const ChoiceSetting blkparse_action_setting{
    {.key = "trace.blkparse_action",
     .initial = "auto",
     .choices = one_of({"auto", "D", "Q"}),
     .description = "Which events of blkparse output are replayed: D as issued to the drive, Q as "
                    "queued, before merging; auto is D unless there is none."}};

enum BlkparseField : std::size_t {
  device_field = 0,
  time_field = 3,
  action_field = 5,
  rwbs_field,
  sector_field,
  plus_field,
  count_field
};

/// "8,16": a major and a minor number.
bool is_device_pair(std::string_view text) {
  std::size_t commas = 0;
  for (const char c : text) {
    if (c == ',') {
      ++commas;
    } else if (c < '0' || c > '9') {
      return false;
    }
  }
  return commas == 1 && text.front() != ',' && text.back() != ',';
}

/// A line of the summary, or a message of blkparse, has no device at its start, no time with nine
/// decimals and no "sector + count".
bool is_damaged_event(const Cells& cells) {
  const std::string_view first = cells[0];
  const std::size_t comma = first.find(',');
  return looks_numeric(first.substr(0, comma)) ||
         std::ranges::any_of(cells, [](std::string_view cell) {
           return cell == "+" ||
                  (cell.size() > 10 && cell[cell.size() - 10] == '.' && looks_numeric(cell));
         });
}

bool is_blkparse_event(const Cells& cells) {
  return cells.size() > rwbs_field && is_device_pair(cells[device_field]) &&
         looks_numeric(cells[1]) && cells[action_field].size() <= 2 &&
         !looks_numeric(cells[action_field]);
}

std::string action_to_replay(const TraceSample& sample, const Settings& settings) {
  if (std::string chosen = settings.get(blkparse_action_setting); chosen != "auto") return chosen;
  LineReader lines(sample.input);
  Cells cells(any_blanks);
  for (std::string_view line; lines.next(line);) {
    if (line.find('D') == std::string_view::npos && line.find('d') == std::string_view::npos) {
      continue;
    }
    cells.split(line, plus_field + 1);
    if (same_word(cells[action_field], "d") && is_blkparse_event(cells) &&
        cells[plus_field] == "+") {
      return "D";
    }
  }
  return "Q";
}

class BlkparseParser final : public LineParser {
 public:
  BlkparseParser(const TraceSample& sample, const Settings& settings)
      : action_(action_to_replay(sample, settings)),
        unit_(chosen_time_unit(settings, in_seconds)) {}

  bool parse(std::string_view line, TraceRecord& record, std::string_view& device) override {
    cells_.split(line);
    if (!is_blkparse_event(cells_)) {
      if (is_damaged_event(cells_)) {
        throw InputError("this is no event: device, CPU, sequence, time, pid, action, RWBS");
      }
      other_lines_.add(record.line);
      return false;
    }
    const std::string_view action = cells_[action_field];
    if (action.size() != 1 || ascii_lower(action[0]) != ascii_lower(action_[0])) return false;
    if (!read_transfer(record)) return false;
    record.time = parse_time(cells_[time_field], unit_.picoseconds);
    device_ = cells_[device_field];
    std::ranges::replace(device_, ',', ':');
    device = device_;
    return true;
  }

  [[nodiscard]] TimeUnit time_unit() const override { return unit_; }

  [[nodiscard]] bool is_preceded_by_flush() const override { return preflush_; }

  void remark(TraceRemarks& remarks) const override {
    remarks.notes.push_back(fmt::format(
        "Its {} events are the requests, but for {} that address no data; trace.blkparse_action "
        "changes that.",
        action_, without_data_));
    if (other_lines_.count == 0) return;
    remarks.notes.push_back(
        fmt::format("{} line(s), the first being line {}, are taken as summary or messages.",
                    other_lines_.count, other_lines_.first_line));
  }

 private:
  bool read_transfer(TraceRecord& record) {
    std::string_view rwbs = cells_[rwbs_field];
    const auto is_f = [](char c) { return ascii_lower(c) == 'f'; };
    const bool flush = !rwbs.empty() && is_f(rwbs.front());
    if (flush) rwbs.remove_prefix(1);
    const char letter = rwbs.empty() ? 'n' : ascii_lower(rwbs.front());
    const std::size_t kind = std::string_view("rwd").find(letter);
    const bool addressed = cells_[plus_field] == "+" && (rwbs.empty() || letter != 'n');
    if (addressed) {
      record.offset = parse_whole(cells_[sector_field], "sector", sector_size);
      record.size = parse_whole(cells_[count_field], "count", sector_size);
    }
    preflush_ = flush && record.size > 0;
    if (record.size > 0) {
      if (kind == std::string_view::npos) {
        throw InputError(fmt::format("{} is no read, write or discard", quote(cells_[rwbs_field])));
      }
      record.op = std::array{HostOp::read, HostOp::write, HostOp::trim}.at(kind);
      record.fua = std::ranges::any_of(rwbs, is_f);
      return true;
    }
    // Barriers and pass-through commands have no address, but end in the name of their process.
    if (!addressed && !cells_[cells_.size() - 1].ends_with(']')) {
      throw InputError("the event has neither 'sector + count' nor a process");
    }
    record = {.line = record.line, .op = HostOp::flush};
    if (!flush) ++without_data_;
    return flush;
  }

  Cells cells_{any_blanks};
  std::string action_;
  TimeUnit unit_;
  std::string device_;
  bool preflush_ = false;
  std::uint64_t without_data_ = 0;
  LineTally other_lines_;
};

bool has_blkparse_events(const TraceSample& sample, const Settings& /*settings*/) {
  Cells cells(any_blanks);
  return std::ranges::any_of(sample.lines, [&](const std::string& line) {
    cells.split(line);
    return is_blkparse_event(cells) && looks_numeric(cells[time_field]) &&
           !looks_numeric(cells[rwbs_field]);
  });
}

const Registration<TraceFormat> blkparse_format{
    {.name = "blkparse",
     .description = "The default output of blkparse; has discards, flushes and FUA",
     .make_parser = make_line_parser<BlkparseParser>,
     .has_signature = has_blkparse_events}};

}  // namespace
}  // namespace ssdtlm
