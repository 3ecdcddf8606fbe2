// The default output of Linux's blkparse. It shows a request at each step through the block
// layer, so one step is replayed: D, when it goes to the drive, Q, when it is queued, or C, when it
// completes.

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>
#include <unordered_set>

#include <boost/circular_buffer.hpp>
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
     .choices = one_of({"auto", "D", "Q", "C"}),
     .description = "Which events of blkparse output are replayed: D as issued to the drive, Q as "
                    "queued, before merging, C as completed; auto is the first of these that the "
                    "trace has."}};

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

bool has_action(const TraceInput& input, std::string_view action) {
  const char lower = ascii_lower(action[0]);
  LineReader lines(input);
  Cells cells(any_blanks);
  for (std::string_view line; lines.next(line);) {
    if (line.find(action[0]) == std::string_view::npos &&
        line.find(lower) == std::string_view::npos) {
      continue;
    }
    cells.split(line, plus_field + 1);
    if (same_word(cells[action_field], {&lower, 1}) && is_blkparse_event(cells) &&
        cells[plus_field] == "+") {
      return true;
    }
  }
  return false;
}

std::string action_to_replay(const TraceSample& sample, const Settings& settings) {
  if (std::string chosen = settings.get(blkparse_action_setting); chosen != "auto") return chosen;
  for (const char* action : {"D", "Q", "C"}) {
    if (has_action(sample.input, action)) return action;
  }
  return "Q";
}

/// A driver that is busy hands a request back (R), and it is issued (D) once more.
class Requeues {
 public:
  /// Takes every event, and says whether it issues a request that has been issued before.
  bool is_repeat(char action, const Cells& event) {
    if (action != 'd' && action != 'c' && action != 'r') return false;
    // All appends to a zone look alike, so a completion may be that of another.
    if (action == 'c' && same_word(event[rwbs_field].substr(0, 1), "z")) return false;
    const std::uint64_t request = key_of(event);
    if (action == 'r') {
      // A request may also be handed back before its first D.
      const auto last = std::find_if(recent_.rbegin(), recent_.rend(),
                                     [&](const Step& step) { return step.request == request; });
      if (last != recent_.rend() && last->issued) awaited_.insert(request);
    }
    recent_.push_back({request, action == 'd'});
    // One that fails instead ends in a C.
    const bool was_awaited = action != 'r' && !awaited_.empty() && awaited_.erase(request) > 0;
    return was_awaited && action == 'd';
  }

 private:
  struct Step {
    std::uint64_t request;
    bool issued;
  };

  static std::uint64_t key_of(const Cells& event) {
    std::uint64_t key =
        static_cast<unsigned char>(event[rwbs_field].empty() ? 0 : event[rwbs_field][0]);
    const auto mix = [&](std::string_view text) {
      for (const char c : text) key = key * 33 + static_cast<unsigned char>(c);
    };
    mix(event[device_field]);
    key <<= 16U;
    if (event[plus_field] == "+") mix(event[sector_field]);
    return key;
  }

  boost::circular_buffer<Step> recent_{4096};  // An R follows its D within microseconds.
  std::unordered_set<std::uint64_t> awaited_;
};

/// Reads "ZA", "ZR", "ZRA", "ZF", "ZO" or "ZC" from the start of `rwbs`, and leaves the flags.
std::optional<Placement> take_zone_letters(std::string_view& rwbs) {
  static constexpr auto commands = std::to_array<std::pair<std::string_view, Placement>>({
      {"za", {.append = true}},
      {"zra", {.action = ZoneAction::reset, .all_zones = true}},
      {"zr", {.action = ZoneAction::reset}},
      {"zf", {.action = ZoneAction::finish}},
      {"zo", {.action = ZoneAction::open}},
      {"zc", {.action = ZoneAction::close}},
  });
  if (rwbs.empty() || ascii_lower(rwbs.front()) != 'z') return std::nullopt;
  for (const auto& [letters, placement] : commands) {
    if (!same_word(rwbs.substr(0, letters.size()), letters)) continue;
    rwbs.remove_prefix(letters.size());
    return placement;
  }
  return std::nullopt;
}

/// blkparse prints the sector of a request without data only when it completes, so the zone of a
/// command comes from further down: from the next completion of its kind on its device.
class ZoneCompletions {
 public:
  explicit ZoneCompletions(const TraceInput& input) : lines_(input) {}

  /// The sector's text for the command on that line; empty if no completion follows.
  std::string take(const Cells& event, ZoneAction action, std::uint64_t line) {
    std::deque<Completion>& queue = ahead_[{std::string(event[device_field]), action}];
    do {
      while (!queue.empty() && queue.front().line < line) queue.pop_front();
    } while (queue.empty() && read_on());
    if (queue.empty()) return {};
    std::string sector = std::move(queue.front().sector);
    queue.pop_front();
    return sector;
  }

  [[nodiscard]] bool saw_any_completion() const { return saw_any_; }

 private:
  struct Completion {
    std::uint64_t line;
    std::string sector;
  };

  bool read_on() {
    std::string_view line;
    if (ended_ || !lines_.next(line)) {
      ended_ = true;
      return false;
    }
    cells_.split(line, sector_field + 1);
    if (!same_word(cells_[action_field], "c") || !is_blkparse_event(cells_)) return true;
    saw_any_ = true;
    std::string_view rwbs = cells_[rwbs_field];
    const std::optional<Placement> command = take_zone_letters(rwbs);
    if (command && !command->append && !command->all_zones) {
      ahead_[{std::string(cells_[device_field]), command->action}].push_back(
          {lines_.number(), std::string(cells_[sector_field])});
    }
    return true;
  }

  LineReader lines_;
  Cells cells_{any_blanks};
  std::map<std::pair<std::string, ZoneAction>, std::deque<Completion>> ahead_;
  bool saw_any_ = false;
  bool ended_ = false;
};

class BlkparseParser final : public LineParser {
 public:
  BlkparseParser(const TraceSample& sample, const Settings& settings)
      : input_(sample.input),
        action_(action_to_replay(sample, settings)),
        unit_(chosen_time_unit(settings, in_seconds)) {}

  bool parse(std::string_view line, TraceRecord& record, std::string_view& device) override {
    cells_.split(line, count_field + 1);
    if (!is_blkparse_event(cells_)) {
      cells_.split(line);
      if (is_damaged_event(cells_)) {
        throw InputError("this is no event: device, CPU, sequence, time, pid, action, RWBS");
      }
      other_lines_.add(record.line);
      return false;
    }
    const std::string_view action = cells_[action_field];
    if (action.size() != 1) return false;
    const char letter = ascii_lower(action[0]);
    if (action_[0] == 'D' && requeues_.is_repeat(letter, cells_)) {
      ++repeats_;
      return false;
    }
    if (letter != ascii_lower(action_[0]) || !read_transfer(line, record)) return false;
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
    if (repeats_ > 0) {
      remarks.notes.push_back(
          fmt::format("{} D event(s) issue a requeued request again, and are left out.", repeats_));
    }
    if (unfinished_.count > 0) {
      remarks.warnings.push_back(fmt::format(
          "{} zone command(s), the first on line {}, are left out: the trace ends before their C "
          "events, which alone name the zone.",
          unfinished_.count, unfinished_.first_line));
    }
    if (action_ == "C") {
      remarks.warnings.emplace_back(
          "Requests arrive at the times at which the traced drive completed them, so they come "
          "later and in smaller bursts than they did; capture D events for the arrivals.");
    }
    if (other_lines_.count == 0) return;
    remarks.notes.push_back(
        fmt::format("{} line(s), the first being line {}, are taken as summary or messages.",
                    other_lines_.count, other_lines_.first_line));
  }

 private:
  bool read_transfer(std::string_view line, TraceRecord& record) {
    std::string_view rwbs = cells_[rwbs_field];
    const auto is_f = [](char c) { return ascii_lower(c) == 'f'; };
    const bool flush = !rwbs.empty() && is_f(rwbs.front());
    if (flush) rwbs.remove_prefix(1);
    const std::optional<Placement> zoned = take_zone_letters(rwbs);
    record.placement = zoned.value_or(Placement{});
    preflush_ = false;
    if (zoned && !zoned->append) return read_zone_command(record);
    const char letter = zoned ? 'w' : rwbs.empty() ? 'n' : ascii_lower(rwbs.front());
    const std::size_t kind = std::string_view("rwd").find(letter);
    const bool addressed = cells_[plus_field] == "+" && (rwbs.empty() || letter != 'n');
    if (addressed) {
      record.offset = parse_whole(cells_[sector_field], "sector", sector_size);
      record.size = parse_whole(cells_[count_field], "count", sector_size);
    }
    preflush_ = flush && record.size > 0;
    if (record.size > 0) {
      if (kind == std::string_view::npos) {
        throw InputError(fmt::format("{} is no read, write, discard or zone command",
                                     quote(cells_[rwbs_field])));
      }
      record.op = std::array{HostOp::read, HostOp::write, HostOp::trim}.at(kind);
      record.fua = std::ranges::any_of(rwbs, is_f);
      return true;
    }
    // Barriers and pass-through commands have no address, but end in the name of their process.
    cells_.split(line);
    if (!addressed && !cells_[cells_.size() - 1].ends_with(']')) {
      throw InputError("the event has neither 'sector + count' nor a process");
    }
    record = {.line = record.line, .op = HostOp::flush};
    if (!flush) ++without_data_;
    return flush;
  }

  bool read_zone_command(TraceRecord& record) {
    record.op = HostOp::zone;
    if (record.placement.all_zones) return true;
    std::string sector(cells_[sector_field]);
    if (action_ != "C" && cells_[plus_field] != "+") {
      if (!completions_) completions_.emplace(input_);
      sector = completions_->take(cells_, record.placement.action, record.line);
      if (sector.empty() && !completions_->saw_any_completion()) {
        throw InputError(
            "blkparse names the zone of a command only in its C event, and the trace has none; "
            "capture completions too (blktrace -a issue -a complete)");
      }
      if (sector.empty()) {
        unfinished_.add(record.line);
        return false;
      }
    }
    record.offset = parse_whole(sector, "zone's sector", sector_size);
    return true;
  }

  TraceInput input_;
  std::optional<ZoneCompletions> completions_;
  LineTally unfinished_;
  Cells cells_{any_blanks};
  std::string action_;
  TimeUnit unit_;
  std::string device_;
  bool preflush_ = false;
  std::uint64_t without_data_ = 0;
  Requeues requeues_;
  std::uint64_t repeats_ = 0;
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
     .description = "The default output of blkparse; has discards, flushes, FUA and zone commands",
     .make_parser = make_line_parser<BlkparseParser>,
     .has_signature = has_blkparse_events,
     .zone_caveat = "If it is of a zoned drive, capture it anew with Linux 6.19 or later and a "
                    "blktrace as recent: older ones show a reset, finish, open and close alike, as "
                    "an N or a W without an address, and an append as a W at its zone's start."}};

}  // namespace
}  // namespace ssdtlm
