#include "hw/host/link.hpp"

#include <algorithm>

#include "hw/host/host_protocol.hpp"

namespace ssdtlm {
namespace {

constexpr std::uint64_t doorbell_bytes = 4;
constexpr std::uint64_t command_bytes = 64;
constexpr std::uint64_t completion_bytes = 16;
constexpr std::uint64_t interrupt_bytes = 4;

// SATA's frame information structures.
constexpr std::uint64_t register_fis_bytes = 20;
constexpr std::uint64_t dma_setup_fis_bytes = 28;
constexpr std::uint64_t device_bits_fis_bytes = 8;
constexpr std::uint64_t most_data_fis_bytes = 8192;
constexpr std::uint64_t first_sata_rate = 150'000'000;  // 1.5 Gb/s in 8b/10b code.

const FlagSetting ideal_link{{.key = "host.ideal_link",
                              .initial = "false",
                              .description = "Nothing that crosses the host link takes any time."}};
const DurationSetting link_latency{
    {.key = "host.link_latency",
     .initial = "400ns",
     .max = "1s",
     .description = "Time of flight of one message over the host link."}};
const CountSetting pcie_generation{
    {.key = "pcie.generation",
     .initial = "4",
     .min = "1",
     .max = "7",
     .description = "Sets the rate of a lane: 250, 500 and 984.6 MB/s, and twice as much with each "
                    "further generation."}};
const CountSetting pcie_lanes{{.key = "pcie.lanes",
                               .initial = "4",
                               .min = "1",
                               .max = "32",
                               .description = "Width of the link."}};
const ByteRateSetting pcie_lane_rate{
    {.key = "pcie.lane_rate",
     .initial = "auto",
     .min = "1kB/s",
     .max = "1000GB/s",
     .word = "auto",
     .description = "Rate of one lane in each direction, in place of the generation's."}};
const SizeSetting pcie_max_payload{{.key = "pcie.max_payload",
                                    .initial = "256B",
                                    .min = "16B",
                                    .max = "4KiB",
                                    .description = "Most data bytes in one packet."}};
const SizeSetting pcie_packet_overhead{{.key = "pcie.packet_overhead",
                                        .initial = "24B",
                                        .max = "4KiB",
                                        .description = "Header and framing bytes of each packet."}};
const CountSetting sata_generation{
    {.key = "sata.generation",
     .initial = "3",
     .min = "1",
     .max = "3",
     .description = "Sets the rate that both directions share: 150, 300 or 600 MB/s."}};
const SizeSetting sata_frame_overhead{
    {.key = "sata.frame_overhead",
     .initial = "64B",
     .max = "4KiB",
     .description = "What each frame, of at most 8 KiB, costs in delimiters, CRC and handshakes."}};

std::uint64_t lane_rate(const Settings& settings) {
  if (const Rate given = settings.get(pcie_lane_rate); given.per_second != 0)
    return given.per_second;
  const std::uint64_t generation = settings.get(pcie_generation);
  if (generation <= 2) return generation * 250'000'000;  // 2.5 GT/s in 8b/10b code.
  return (std::uint64_t{1'000'000'000} << (generation - 3)) * 128 / 130;  // 8 GT/s in 128b/130b.
}

}  // namespace

Rate link_rate(const Settings& settings) {
  if (settings.get(ideal_link)) return {};
  if (is_sata(settings)) return {first_sata_rate << (settings.get(sata_generation) - 1)};
  return {lane_rate(settings) * settings.get(pcie_lanes)};
}

Link::Direction::Direction(HardwareContext& context, const std::string& name,
                           std::string_view description)
    : pipe(context.statistics.share("link." + name + ".utilization", description,
                                    [this](Time at) { return booked_after(at); })),
      busy(context.signals.declare_flag("link." + name + "_busy")) {}

Time Link::Direction::booked_after(Time at) const {
  if (turns.empty()) return pipe.booked_after(at);
  Time sum{};
  for (const auto& [from, to] : turns) sum += std::max(at, to) - std::max(at, from);
  return sum;
}

Link::Link(HardwareContext& context)
    : context_(context),
      sata_(is_sata(context.settings)),
      to_drive_(context, "to_drive",
                "Share of the run in which the link carries commands or write data."),
      to_host_(context, "to_host",
               "Share of the run in which the link carries read data or completions."),
      doorbells_(context.statistics.counter("host.doorbells", "Writes to NVMe doorbells.")) {
  const Settings& settings = context.settings;
  if (settings.get(ideal_link)) return;
  latency_ = settings.get(link_latency);
  rate_ = link_rate(settings);
  if (sata_) {
    packet_payload_ = most_data_fis_bytes;
    packet_overhead_ = settings.get(sata_frame_overhead);
    half_duplex_.emplace(context.statistics.share(
        "link.utilization", "Share of the run in which SATA's link carries anything.",
        [this](Time at) { return half_duplex_->booked_after(at); }));
    return;
  }
  packet_payload_ = settings.get(pcie_max_payload);
  packet_overhead_ = settings.get(pcie_packet_overhead);
}

void Link::ring_doorbell(LatencyBreakdown& breakdown) {
  if (sata_) return;
  ++doorbells_;
  send(to_drive_, breakdown, doorbell_bytes);
  fly(breakdown, 1);
}

void Link::fetch_command(LatencyBreakdown& breakdown) {
  if (sata_) {
    // The host pushes the command, and the drive acknowledges it before it starts on it.
    send(to_drive_, breakdown, register_fis_bytes);
    fly(breakdown, 1);
    send(to_host_, breakdown, register_fis_bytes);
  } else {
    send(to_drive_, breakdown, command_bytes);
    fly(breakdown, 2);
  }
}

void Link::fetch_data(LatencyBreakdown& breakdown, std::uint64_t bytes) {
  if (sata_) send(to_host_, breakdown, dma_setup_fis_bytes);
  send(to_drive_, breakdown, bytes);
  fly(breakdown, 2);
}

void Link::return_data(LatencyBreakdown& breakdown, std::uint64_t bytes) {
  if (sata_) send(to_host_, breakdown, dma_setup_fis_bytes);
  send(to_host_, breakdown, bytes);
}

void Link::post_completion(LatencyBreakdown& breakdown) {
  send(to_host_, breakdown, sata_ ? device_bits_fis_bytes : completion_bytes);
  fly(breakdown, 1);
}

void Link::interrupt(LatencyBreakdown& breakdown) { send(to_host_, breakdown, interrupt_bytes); }

Time Link::read_host_memory(Time ready, std::uint64_t reads, std::uint64_t bytes, Time delay) {
  const Time answered = later(interleave(to_host_, ready, reads, 0), delay);
  return interleave(to_drive_, answered, std::max(reads, divide_up(bytes, packet_payload_)), bytes);
}

Time Link::write_host_memory(Time ready, std::uint64_t bytes) {
  return interleave(to_host_, ready, divide_up(bytes, packet_payload_), bytes);
}

// Each packet lets one full packet of a transfer go first, and delays the transfers that follow.
Time Link::interleave(Direction& direction, Time ready, std::uint64_t packets,
                      std::uint64_t bytes) {
  if (rate_.unlimited()) return ready;
  const Time service = rate_.time_for(bytes + packets * packet_overhead_);
  const Time others = std::min(direction.pipe.booked_after(ready),
                               rate_.time_for(packets * (packet_payload_ + packet_overhead_)));
  const Time now = context_.event_queue.now();
  direction.pipe.pass(now, now, service);
  direction.busy.pulse(direction.pipe.free_at() - service, direction.pipe.free_at());
  return direction.interleaved.pass(now, later(ready, others), service);
}

void Link::send(Direction& direction, LatencyBreakdown& breakdown, std::uint64_t bytes) {
  if (context_.untimed || rate_.unlimited()) return;
  const Time service = rate_.time_for(bytes + divide_up(bytes, packet_payload_) * packet_overhead_);
  const Time now = context_.event_queue.now();
  Pipe& wire = half_duplex_ ? *half_duplex_ : direction.pipe;
  breakdown.charge_until(Stage::link, wire.pass(now, breakdown.clock(), service));
  direction.busy.pulse(wire.free_at() - service, wire.free_at());
  if (!half_duplex_) return;
  // On a shared wire the direction's own pipe only keeps the account.
  direction.pipe.pass(now, now, service);
  auto& turns = direction.turns;
  while (!turns.empty() && turns.front().second <= now) turns.pop_front();
  turns.emplace_back(wire.free_at() - service, wire.free_at());
}

}  // namespace ssdtlm
