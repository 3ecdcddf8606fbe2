#include "tb/stimulus/workload/generator.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/stimulus/workload/arrivals.hpp"
#include "tb/stimulus/workload/locality.hpp"
#include "tb/stimulus/workload/operation_mix.hpp"
#include "tb/stimulus/workload/popularity.hpp"
#include "tb/stimulus/workload/random_map.hpp"
#include "tb/stimulus/workload/size_mix.hpp"

namespace ssdtlm {
namespace {

const SizeSetting workload_request_size{
    {.key = "workload.request_size",
     .initial = "4KiB",
     .min = "512B",
     .max = "1GiB",
     .description = "Bytes in each request, a multiple of 512."}};
const TextSetting workload_sizes{
    {.key = "workload.sizes",
     .description = "Sizes with weights, in place of `workload.request_size`: "
                    "`4KiB:70,16KiB-64KiB:30`. A range stands for the multiples of its start."}};
const TextSetting workload_write_sizes{
    {.key = "workload.write_sizes", .description = "The same, for writes alone."}};
const SizeSetting workload_alignment{
    {.key = "workload.alignment",
     .initial = "auto",
     .min = "512B",
     .max = "1GiB",
     .word = "auto",
     .description = "Random addresses are multiples of this, counted from `workload.offset`; auto "
                    "is the smallest request size."}};
const FlagSetting workload_streaming{
    {.key = "workload.streaming",
     .initial = "false",
     .description = "The reads and writes of a sequential pattern share one cursor, which each "
                    "request leaves at the next multiple of `workload.alignment`, as in MQSim."}};
const CountSetting workload_requests{
    {.key = "workload.requests",
     .initial = "auto",
     .min = "1",
     .max = "1000000000000",
     .word = "auto",
     .description = "Requests to make; auto is as many as `workload.duration` takes, or on an aged "
                    "drive as many as its figures need to settle, and otherwise 100,000."}};
const DurationSetting workload_duration{
    {.key = "workload.duration",
     .initial = "unlimited",
     .min = "1ns",
     .max = "8640000s",
     .word = "unlimited",
     .description = "No request arrives this long after the first, or later. A count in "
                    "`workload.requests` may end the load sooner."}};
const SizeSetting workload_offset{
    {.key = "workload.offset", .initial = "0B", .description = "Where the span begins."}};
const SizeSetting workload_span{
    {.key = "workload.span",
     .initial = "drive",
     .min = "512B",
     .word = "drive",
     .description = "The bytes addressed, from `workload.offset`. A sequential load starts again "
                    "when it reaches their end."}};
const FlagSetting workload_random_map{
    {.key = "workload.random_map",
     .initial = "false",
     .description =
         "As in fio, random requests cover the span once before any address comes again. "
         "One that meets a covered address is cut short there."}};
const NumberSetting workload_across_fraction{
    {.key = "workload.across_fraction",
     .initial = "0",
     .min = "0",
     .max = "1",
     .description = "The share of requests that are cut to at most a page and laid across a page "
                    "boundary. Above zero, no other request that short crosses one."}};

SizeMix sizes_of(const Settings& settings, bool writes) {
  if (writes && !settings.get(workload_write_sizes).empty()) {
    return {workload_write_sizes.key(), settings.get(workload_write_sizes)};
  }
  if (!settings.get(workload_sizes).empty()) {
    return {workload_sizes.key(), settings.get(workload_sizes)};
  }
  return {workload_request_size.key(), fmt::format("{}B", settings.get(workload_request_size))};
}

/// A duration alone has a bound too, of a request a nanosecond, since requests may take no time.
std::uint64_t most_requests(const Settings& settings, Time duration) {
  constexpr std::uint64_t usual = 100'000;
  if (const std::uint64_t given = settings.get(workload_requests)) return given;
  return usual + duration.count() / 1000;
}

/// It keeps the CPU time of a run that never settles to about a minute.
std::uint64_t most_requests(const OpenEnd& open_end, std::uint64_t sectors_each) {
  constexpr std::uint64_t of_4_kib = 10'000'000;
  constexpr std::uint64_t least = 200'000;
  if (open_end.most_requests != 0) return open_end.most_requests;
  return std::clamp(of_4_kib * 8 / sectors_each, least, of_4_kib);
}

struct AddressedSpan : SectorSpan {
  AddressedSpan(const Settings& settings, const DriveShape& drive)
      : SectorSpan{
            shrunk(whole_sectors(settings, workload_offset) * sector_size, drive) / sector_size,
            drive.capacity / sector_size} {
    const auto exact = [](std::uint64_t bytes) { return format_quantity(bytes, Dimension::size); };
    if (begin >= end) {
      throw InputError(fmt::format("workload.offset: {} is not within the drive's {}",
                                   exact(begin * sector_size), exact(drive.capacity)));
    }
    const std::uint64_t span = shrunk(settings.get(workload_span), drive);
    if (span > bytes()) {
      throw InputError(fmt::format("workload.span: {} is more than the drive's {}{}", exact(span),
                                   exact(bytes()), begin == 0 ? "" : " from workload.offset on"));
    }
    if (span != 0) end = begin + span / sector_size;
    if (drive.zones.namespaces != 0) keep_to_writable(drive.zones);
  }

  void keep_to_writable(const ZoneLayout& zones) {
    const auto writable_before = [&](std::uint64_t sector) {
      const std::uint64_t capacity = zones.capacity_sectors;
      return std::min(
          (zones.zones - zones.read_only) * capacity,
          zones.zone_of(sector) * capacity + std::min(sector % zones.zone_sectors, capacity));
    };
    begin = writable_before(begin);
    end = writable_before(end);
    if (begin == end)
      throw InputError("workload.offset: no zone can hold data in the span that begins there");
  }

  [[nodiscard]] std::uint64_t bytes() const { return (end - begin) * sector_size; }

  const SizeMix& require_room(const SizeMix& sizes) const {
    if (sizes.largest() <= end - begin) return sizes;
    throw InputError(fmt::format("{}: {} is more than the {} addressed", sizes.key(),
                                 readable_size(std::uint64_t{sizes.largest()} * sector_size),
                                 readable_size(bytes())));
  }
};

class Generator final : public Workload {
 public:
  Generator(const Settings& settings, const DriveShape& drive, const std::string& stream,
            const OpenEnd* open_end)
      : open_end_(open_end),
        mix_(settings),
        span_(settings, drive),
        zoned_(drive.zones.namespaces != 0),
        leaves_data_alone_(static_cast<double>(span_.bytes()) <
                           0.99 * static_cast<double>(drive.capacity) *
                               std::get<double>(settings.value("precondition.fill"))),
        read_sizes_(span_.require_room(sizes_of(settings, !mix_.reads))),
        write_sizes_(span_.require_room(sizes_of(settings, mix_.writes))),
        streaming_(mix_.sequential && settings.get(workload_streaming)),
        alignment_(alignment(settings)),
        popularity_(settings,
                    mix_.sequential ? 1 : (span_.end - span_.begin - smallest()) / alignment_ + 1),
        duration_(divide_up(settings.get(workload_duration).count(), drive.shrink)),
        counted_(duration_ == Time{} || settings.get(workload_requests) != 0),
        requests_(open_end != nullptr ? most_requests(*open_end, largest())
                                      : most_requests(settings, duration_)),
        across_(settings.get(workload_across_fraction)),
        page_(static_cast<std::uint32_t>(drive.page_size / sector_size)),
        fresh_{.random = Random(is_random() ? settings.get(seed_setting) : 0, stream),
               .arrivals = Arrivals(settings, duration_ == Time{} ? requests_ : 0, stream),
               .cursors = {span_.begin, span_.begin}},
        state_(fresh_) {
    if (!mix_.sequential) {
      locality_.emplace(settings, mix_, span_, alignment_, stream);
      if (!locality_->matters()) locality_.reset();
      if (locality_ && drive.shrink != 1)
        throw InputError(
            "geometry.shrink: a load with reuse, misalignment or resumed runs cannot be made "
            "smaller");
    }
    if (!mix_.sequential && settings.get(workload_random_map)) {
      if (alignment_ < smallest() || !popularity_.description().empty() || across_ > 0 ||
          locality_) {
        throw InputError(
            "workload.random_map: it needs uniform addresses, an alignment of at least the "
            "smallest request size, and no across_fraction, misalignment, reuse or resumed runs");
      }
      map_.emplace((span_.end - span_.begin - smallest()) / alignment_ + 1);
    }
    if (across_ > 0 && (page_ < 2 || span_.end / page_ < divide_up(span_.begin, page_) + 2)) {
      throw InputError(
          "workload.across_fraction: it needs a span of two whole pages, of at least 1KiB each");
    }
  }

  bool next(Request& request) override {
    if (state_.made == requests_) return false;
    ++state_.made;
    request = {.op = HostOp::flush};
    if (queue_depth() == 0) request.arrival = state_.arrivals.next();
    if (duration_ != Time{} && request.arrival >= duration_) {
      state_.made = requests_;
      return false;
    }
    if (happens(mix_.flushes)) return true;
    draw_transfer(request);
    if (happens(mix_.trims)) request.op = HostOp::trim;
    request.fua = request.op == HostOp::write && happens(mix_.fua);
    return true;
  }

  void rewind() override {
    state_ = fresh_;
    if (map_) map_->clear();
    if (locality_) locality_->rewind();
  }

  void go_on() override {
    state_.made = 0;
    state_.arrivals = fresh_.arrivals;
  }

  bool satisfied() override { return open_end_ != nullptr && open_end_->reached; }

  [[nodiscard]] std::uint64_t requests() const override { return requests_; }
  [[nodiscard]] std::uint32_t queue_depth() const override { return fresh_.arrivals.queue_depth(); }
  [[nodiscard]] Time duration() const override { return queue_depth() == 0 ? Time{} : duration_; }

  [[nodiscard]] bool writes_unevenly() const override {
    return mix_.writes && !zoned_ &&
           (mix_.sequential || mix_.write_goes_on > 0 || locality_ || map_ ||
            !popularity_.description().empty() || leaves_data_alone_);
  }

  [[nodiscard]] SectorSpan reach() const override {
    const bool open_ended =
        duration() != Time{} && (!counted_ || requests_ * smallest() >= span_.end - span_.begin);
    return open_ended ? SectorSpan{span_.begin, span_.end} : SectorSpan{};
  }

  [[nodiscard]] std::vector<std::string> description() const override {
    std::string sizes = readable_size(std::uint64_t{smallest()} * sector_size);
    if (largest() != smallest()) {
      sizes += " to " + readable_size(std::uint64_t{largest()} * sector_size);
    }
    std::string length = fmt::format("{} requests", requests_);
    if (open_end_ != nullptr) length = "until its figures have settled, up to " + length;
    if (duration_ != Time{}) {
      length = fmt::format("for {}, {}", readable_time(duration_),
                           counted_ ? "up to " + length : "requests");
    }
    std::vector<std::string> lines{fmt::format("Synthetic {}: {} of {} over {}, {}.", mix_.pattern,
                                               length, sizes, readable_size(span_.bytes()),
                                               fresh_.arrivals.description())};
    std::vector<std::string> extras = mix_.description();
    if (std::string skew = popularity_.description(); !skew.empty()) extras.push_back(skew);
    if (map_) extras.emplace_back("a random map");
    if (across_ > 0) extras.push_back(fmt::format("{:.4g}% across pages", 100 * across_));
    if (!extras.empty()) lines.push_back("It has " + join(extras, ", ") + ".");
    if (const std::string reuse = locality_ ? locality_->description() : ""; !reuse.empty()) {
      lines.push_back(reuse);
    }
    return lines;
  }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    return locality_ ? locality_->warnings() : std::vector<std::string>{};
  }

 private:
  struct State {
    Random random;
    Arrivals arrivals;
    std::array<std::uint64_t, 2> cursors;  ///< Where the last read, and the last write, ended.
    std::uint64_t made = 0;
    bool writing = false;
    double goes_on = 0;  ///< The chance that the next transfer continues the last one.
  };

  [[nodiscard]] std::uint32_t smallest() const {
    return std::min(read_sizes_.smallest(), write_sizes_.smallest());
  }
  [[nodiscard]] std::uint32_t largest() const {
    return std::max(read_sizes_.largest(), write_sizes_.largest());
  }
  [[nodiscard]] bool is_random() const {
    return mix_.is_random() || across_ > 0 || read_sizes_.smallest() != read_sizes_.largest() ||
           write_sizes_.smallest() != write_sizes_.largest();
  }
  [[nodiscard]] std::uint64_t alignment(const Settings& settings) const {
    const std::uint64_t given =
        mix_.sequential && !streaming_ ? 0 : whole_sectors(settings, workload_alignment);
    return given != 0 ? given : smallest();
  }

  bool happens(double probability) { return OperationMix::happens(state_.random, probability); }

  void draw_transfer(Request& request) {
    const bool goes_on = happens(state_.goes_on);
    // Locality decides for itself which requests go on from the last one.
    const bool jumps = locality_ || (!goes_on && !mix_.sequential);
    if (jumps) request.sector = span_.begin + popularity_.draw(state_.random) * alignment_;
    if (!goes_on) state_.writing = !state_.random.chance(mix_.run_reads);
    state_.goes_on = state_.writing ? mix_.write_goes_on : mix_.read_goes_on;
    request.op = state_.writing ? HostOp::write : HostOp::read;
    request.sectors = (state_.writing ? write_sizes_ : read_sizes_).draw(state_.random);

    std::uint64_t& cursor = state_.cursors[state_.writing && !streaming_ ? 1 : 0];
    if (!jumps) request.sector = cursor;
    if (jumps && map_) move_to_uncovered(request);
    if (request.sector + request.sectors > span_.end) {
      const std::uint64_t room = span_.end - span_.begin - request.sectors;
      request.sector = span_.begin + (jumps ? room / alignment_ * alignment_ : 0);
    }
    if (locality_) locality_->place(request);
    cursor = request.sector + request.sectors;
    if (streaming_) cursor = span_.begin + divide_up(cursor - span_.begin, alignment_) * alignment_;
    if (across_ > 0) fit_to_boundary(request);
    if (locality_) locality_->record(request);
  }

  void move_to_uncovered(Request& request) {
    const std::uint64_t drawn = (request.sector - span_.begin) / alignment_;
    const std::optional<std::uint64_t> free = map_->free_from(drawn);
    if (!free) map_->clear();
    request.sector = span_.begin + free.value_or(drawn) * alignment_;
    const std::uint64_t taken =
        map_->take(free.value_or(drawn), divide_up(request.sectors, alignment_));
    request.sectors = static_cast<std::uint32_t>(
        std::min({std::uint64_t{request.sectors}, taken * alignment_, span_.end - request.sector}));
  }

  /// Lays the request across the next page boundary, or keeps it from lying so by accident.
  void fit_to_boundary(Request& request) {
    const std::uint64_t boundary =
        page_ * std::clamp(request.sector / page_ + 1, divide_up(span_.begin, page_) + 1,
                           span_.end / page_ - 1);
    if (happens(across_)) {
      request.sectors = std::clamp(request.sectors, 2U, page_);
      request.sector = boundary - 1 - state_.random.below(request.sectors - 1);
    } else if (request.sectors <= page_ && request.sector % page_ + request.sectors > page_) {
      request.sector = boundary - page_;
    }
  }

  const OpenEnd* open_end_;
  OperationMix mix_;
  AddressedSpan span_;
  bool zoned_;
  bool leaves_data_alone_;  ///< The span is less than preconditioning fills.
  SizeMix read_sizes_;
  SizeMix write_sizes_;
  bool streaming_;
  std::uint64_t alignment_;
  Popularity popularity_;
  Time duration_;
  bool counted_;  ///< Whether `requests_` is more than a bound.
  std::uint64_t requests_;
  double across_;
  std::uint32_t page_;  ///< In sectors, as all addresses here.
  State fresh_;
  State state_;
  std::optional<RandomMap> map_;
  std::optional<Locality> locality_;
};

}  // namespace

std::unique_ptr<Workload> make_generator(const Settings& settings, const DriveShape& drive,
                                         const std::string& stream, const OpenEnd* open_end) {
  return std::make_unique<Generator>(settings, drive, stream, open_end);
}

SectorSpan addressed_span(const Settings& settings, const DriveShape& drive) {
  const AddressedSpan span(settings, drive);
  return {span.begin, span.end};
}

bool has_no_length(const Settings& settings) {
  return settings.holds(workload_requests.key(), "auto") &&
         settings.holds(workload_duration.key(), "unlimited");
}

}  // namespace ssdtlm
