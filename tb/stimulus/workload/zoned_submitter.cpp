#include "tb/stimulus/workload/zoned_submitter.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "tb/stimulus/workload/known_zones.hpp"

namespace ssdtlm {

struct ZonedSubmitters::Shared {
  KnownZones zones;
  std::uint64_t in_flight = 0;
  /// A refusal shows that a power cut has moved the pointers. These commands then go one at a time
  /// and before all others: a report, and a finish for each zone that was taken to be full.
  std::deque<Request> repairs;
  std::vector<SubmissionQueue*> waiting;  ///< For the next completion of any flow.
};

namespace {

class ZonedSubmitter final : public Submitter, private SubmissionQueue {
 public:
  ZonedSubmitter(std::unique_ptr<Submitter> drawing, ZoneUses uses,
                 std::shared_ptr<ZonedSubmitters::Shared> shared)
      : drawing_(std::move(drawing)),
        uses_(std::move(uses)),
        shared_(std::move(shared)),
        zones_(shared_->zones),
        capacity_(zones_.layout().capacity_sectors) {}

  void start(SubmissionQueue& queue) override {
    queue_ = &queue;
    drawing_->start(*this);
  }

  void wake() override {
    send_held();
    drawing_->wake();
  }

  void completed(const Outcome& outcome) override {
    if (outcome.tag == of_trace) return drawing_->completed(outcome);
    const Request sent = sent_[outcome.tag];
    free_tags_.push_back(outcome.tag);
    note(sent, outcome);
    for (SubmissionQueue* queue : shared_->waiting) queue->wake_at(now());
    shared_->waiting.clear();
    if (sent.op != HostOp::zone) drawing_->completed(outcome);
  }

 private:
  using Hold = KnownZones::Hold;
  static constexpr std::uint32_t of_trace = ~0U;

  struct Held {
    Request request;  ///< With the time from which its latency counts.
    RequestLabel label;
  };
  struct Writer {
    std::vector<std::optional<std::uint32_t>> open;
    std::uint32_t next_zone = 0;
    std::uint64_t writes = 0;
  };

  [[nodiscard]] Time now() const override { return queue_->now(); }
  std::uint32_t begin_loop(std::uint32_t depth) override { return queue_->begin_loop(depth); }
  void wake_at(Time at) override { queue_->wake_at(at); }

  void close() override {
    closing_ = true;
    if (held_.empty()) send_held();
  }

  void send(const Request& request, Time arrival, const RequestLabel& label) override {
    if (phase_ != label.phase) begin_phase(label.phase);
    if (use_ == nullptr)
      return queue_->send(request, arrival, {.phase = label.phase, .tag = of_trace});
    held_.push_back({request, label});
    held_.back().request.arrival = arrival;
    if (held_.size() == 1) send_held();
  }

  void begin_phase(std::uint32_t phase) {
    const bool knew_zones = use_ != nullptr;
    phase_ = phase;
    use_ = uses_[phase] ? &*uses_[phase] : nullptr;
    if (use_ == nullptr) return;
    if (!knew_zones && shared_->in_flight == 0) zones_.learn(queue_->zones());
    read_cursor_ = use_->span.begin;
    writer_ = &writers_[{use_->first_zone, use_->end_zone}];
    if (writer_->open.empty()) writer_->next_zone = use_->first_zone;
    writer_->open.resize(std::max<std::size_t>(writer_->open.size(), use_->open_zones));
  }

  void send_held() {
    while (!held_.empty() && try_to_send(held_.front())) held_.pop_front();
    if (held_.empty()) {
      if (std::exchange(closing_, false)) queue_->close();
    } else if (std::ranges::find(shared_->waiting, queue_) == shared_->waiting.end()) {
      shared_->waiting.push_back(queue_);
    }
  }

  bool try_to_send(const Held& held) {
    if (!shared_->repairs.empty()) {
      if (shared_->in_flight == 0) transmit(shared_->repairs.front(), now(), held.label);
      return false;
    }
    Request request = held.request;
    if (request.op == HostOp::read) place_read(request);
    if (request.op == HostOp::write && !place_write(request, held.label)) return false;
    transmit(request, request.arrival, held.label);
    return true;
  }

  void transmit(const Request& request, Time arrival, RequestLabel label) {
    if (free_tags_.empty()) {
      free_tags_.push_back(static_cast<std::uint32_t>(sent_.size()));
      sent_.emplace_back();
    }
    label.tag = free_tags_.back();
    free_tags_.pop_back();
    sent_[label.tag] = request;
    ++shared_->in_flight;
    if (request.op != HostOp::flush) ++zones_[zones_.layout().zone_of(request.sector)].in_flight;
    queue_->send(request, arrival, label);
  }

  [[nodiscard]] Request command(ZoneAction action, std::uint32_t zone) const {
    return {.sector = zones_.layout().start_of(zone),
            .op = HostOp::zone,
            .placement = {.action = action}};
  }

  /// False while its zone has to be reset.
  bool place_write(Request& request, const RequestLabel& label) {
    // The drawn address chooses among the open zones, and where the search for a new one begins.
    const std::uint64_t turn =
        use_->sequential ? writer_->writes : (request.sector * 0x9e3779b97f4a7c15) >> 32U;
    std::optional<std::uint32_t>& open = writer_->open[turn % use_->open_zones];
    if (open) give_up_if_full(open);
    if (!open) {
      const auto drawn = static_cast<std::uint32_t>(request.sector / capacity_);
      open = zones_.take(*use_, use_->sequential ? writer_->next_zone : drawn);
      writer_->next_zone = *open + 1;
    }
    KnownZones::Zone& zone = zones_[*open];
    if (zone.hold == Hold::before_reset && zone.in_flight == 0) {
      zone.hold = Hold::in_reset;
      transmit(command(ZoneAction::reset, *open), now(), label);
    }
    if (zone.hold != Hold::writing) return false;
    request.placement.append = use_->appends;
    request.sector = zones_.layout().start_of(*open) + (use_->appends ? 0 : zone.pointer);
    request.sectors = std::min(request.sectors, capacity_ - zone.pointer);
    zone.pointer += request.sectors;
    ++writer_->writes;
    give_up_if_full(open);
    return true;
  }

  void give_up_if_full(std::optional<std::uint32_t>& open) {
    KnownZones::Zone& zone = zones_[*open];
    if (zone.hold != Hold::writing || (zone.pointer < capacity_ && zone.writable)) return;
    zone.hold = Hold::none;
    open.reset();
  }

  /// The part of a zone that lies in the span and holds data; if `written` is false, need not.
  [[nodiscard]] SectorSpan part_of(std::uint32_t zone, bool written = true) const {
    const std::uint64_t start = std::uint64_t{zone} * capacity_;
    const std::uint64_t begin = std::max(start, use_->span.begin);
    const std::uint64_t end = start + (written ? zones_[zone].readable : capacity_);
    return {begin, std::clamp(end, begin, use_->span.end)};
  }

  void place_read(Request& request) {
    std::uint64_t at = use_->sequential ? read_cursor_ : request.sector;
    auto zone = static_cast<std::uint32_t>(at / capacity_);
    SectorSpan part = part_of(zone);
    if (use_->sequential ? at >= part.end : part.begin == part.end) {
      const auto other = use_->sequential ? zones_.next_readable(*use_, zone + 1)
                                          : zones_.some_readable(*use_, zone);
      const bool found = other && part_of(*other).begin != part_of(*other).end;
      if (found) zone = *other;
      part = part_of(zone, found);
      if (found) at = part.begin + (use_->sequential ? 0 : at % capacity_);
    }
    const std::uint64_t room = part.end - (use_->sequential ? at : part.begin);
    request.sectors = static_cast<std::uint32_t>(std::min<std::uint64_t>(request.sectors, room));
    if (at + request.sectors > part.end)
      at = part.begin + at / request.sectors % (room / request.sectors) * request.sectors;
    request.sector = zones_.layout().start_of(zone) + at % capacity_;
    read_cursor_ = at + request.sectors == use_->span.end ? use_->span.begin : at + request.sectors;
  }

  void note(const Request& sent, const Outcome& outcome) {
    --shared_->in_flight;
    if (sent.op == HostOp::flush) return;
    const std::uint32_t number = zones_.layout().zone_of(sent.sector);
    KnownZones::Zone& zone = zones_[number];
    --zone.in_flight;
    if (sent.op == HostOp::zone) return note_management(sent.placement.action, number, outcome);
    if (is_refusal(outcome.status)) {
      if (shared_->repairs.empty()) shared_->repairs.push_back(command(ZoneAction::report, 0));
    } else if (sent.op == HostOp::write && zone.hold != Hold::before_reset) {
      zones_.set_readable(number, zone.readable + sent.sectors);
    }
  }

  void note_management(ZoneAction action, std::uint32_t number, const Outcome& outcome) {
    if (action == ZoneAction::reset) {
      zones_[number].hold = Hold::writing;
      zones_[number].pointer = 0;
      return;
    }
    shared_->repairs.pop_front();
    if (action != ZoneAction::report) return;
    for (const std::uint32_t stray : zones_.learn(outcome.zone_report))
      shared_->repairs.push_back(command(ZoneAction::finish, stray));
  }

  std::unique_ptr<Submitter> drawing_;
  ZoneUses uses_;
  std::shared_ptr<ZonedSubmitters::Shared> shared_;
  KnownZones& zones_;
  std::uint32_t capacity_;
  SubmissionQueue* queue_ = nullptr;
  std::optional<std::uint32_t> phase_;
  const ZoneUse* use_ = nullptr;                                       ///< Null in a trace.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Writer> writers_;  ///< By span.
  Writer* writer_ = nullptr;
  std::uint64_t read_cursor_ = 0;
  std::deque<Held> held_;
  bool closing_ = false;
  std::vector<Request> sent_;  ///< By tag.
  std::vector<std::uint32_t> free_tags_;
};

}  // namespace

ZonedSubmitters::ZonedSubmitters(const ZoneLayout& layout)
    : shared_(std::make_shared<Shared>(Shared{KnownZones(layout)})) {}

std::unique_ptr<Submitter> ZonedSubmitters::make(std::unique_ptr<Submitter> drawing,
                                                 ZoneUses uses) const {
  return std::make_unique<ZonedSubmitter>(std::move(drawing), std::move(uses), shared_);
}

}  // namespace ssdtlm
