// `ssdtlm trace stats`

#include "tb/stimulus/trace/replay/trace_stats.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tb/app/cli/trace_options.hpp"

namespace ssdtlm {
namespace {

double share_of(Wide part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::uint64_t bytes_of(const TraceStats::Amount& amount) {
  return static_cast<std::uint64_t>(std::min<Wide>(amount.bytes, ~std::uint64_t{0}));
}

std::uint64_t bytes_of(const TraceStats& stats, HostOp op) { return bytes_of(stats.of(op)); }

double mean_transfer(const TraceStats& stats) {
  return share_of(stats.of(HostOp::read).bytes + stats.of(HostOp::write).bytes, stats.transfers());
}

std::ptrdiff_t devices_in_use(const TraceStats& stats) {
  return std::ranges::count_if(stats.devices,
                               [](const auto& device) { return device.requests > 0; });
}

void print_stats_json(const TraceStats& stats, TraceStream& stream, const TraceRemarks& remarks) {
  using nlohmann::ordered_json;
  const TraceReader& reader = stream.reader();
  const double seconds = trace_seconds(stats.duration);
  ordered_json json{
      {"format", reader.format().name},
      {"time_unit", reader.time_unit().name},
      {"hash", stream.finish()},
      {"requests", stats.requests},
      {"reads", stats.of(HostOp::read).requests},
      {"writes", stats.of(HostOp::write).requests},
      {"trims", stats.of(HostOp::trim).requests},
      {"flushes", stats.of(HostOp::flush).requests},
      {"zone_commands", stats.zone_commands},
      {"bytes_read", bytes_of(stats, HostOp::read)},
      {"bytes_written", bytes_of(stats, HostOp::write)},
      {"bytes_trimmed", bytes_of(stats, HostOp::trim)},
      {"duration_s", seconds},
      {"iops",
       seconds > 0 ? ordered_json(static_cast<double>(stats.requests) / seconds) : ordered_json()},
      {"devices", devices_in_use(stats)},
      {"mean_size", mean_transfer(stats)},
      {"max_size", stats.largest},
      {"footprint_bytes", stats.footprint},
      {"sequential_fraction", share_of(stats.sequential, stats.transfers())},
      {"page_size", stats.page_size},
      {"unaligned_fraction", share_of(stats.unaligned, stats.transfers())},
      {"across_page_fraction", share_of(stats.across_page, stats.transfers())},
      {"bad_lines", reader.bad_lines()},
      {"arrivals", {{"interval_s", trace_seconds(stats.interval)}, {"requests", stats.arrivals}}},
      {"sizes", ordered_json::array()},
      {"by_device", ordered_json::array()},
      {"by_handle", ordered_json::array()},
      {"notes", remarks.notes},
      {"warnings", remarks.warnings}};
  for (const auto& [bound, count] : stats.sizes) {
    json["sizes"].push_back({{"up_to", bound}, {"requests", count}});
  }
  for (const auto& [handle, writes] : stats.by_handle) {
    json["by_handle"].push_back(
        {{"handle", handle}, {"writes", writes.requests}, {"bytes_written", bytes_of(writes)}});
  }
  for (std::size_t i = 0; i < stats.devices.size(); ++i) {
    if (stats.devices[i].requests == 0) continue;
    json["by_device"].push_back({{"name", reader.devices()[i]},
                                 {"requests", stats.devices[i].requests},
                                 {"span_bytes", stats.devices[i].end}});
  }
  fmt::print("{}\n", json.dump(2, ' ', false, ordered_json::error_handler_t::replace));
}

void print_stats_bar(const std::string& label, std::uint64_t count, std::uint64_t most) {
  constexpr std::uint64_t width = 40;
  fmt::print("  {:>12} {:>10} {}\n", label, count,
             std::string(divide_up(count * width, most), '#'));
}

void print_stats_charts(const TraceStats& stats, const DeviceNames& names) {
  fmt::print("\nReads and writes, by size up to\n");
  for (const auto& [bound, count] : stats.sizes) {
    print_stats_bar(readable_size(bound), count, stats.transfers());
  }
  fmt::print("\nRequests in each {}, from\n", readable_span(stats.interval));
  for (std::size_t i = 0; i < stats.arrivals.size(); ++i) {
    print_stats_bar(readable_span(stats.interval * i), stats.arrivals[i],
                    std::ranges::max(stats.arrivals));
  }
  constexpr std::size_t most_listed = 32;
  fmt::print("\nRequests by device\n");
  std::size_t listed = 0;
  for (std::size_t i = 0; i < stats.devices.size(); ++i) {
    if (stats.devices[i].requests == 0 || ++listed > most_listed) continue;
    print_stats_bar(quote(names[i]), stats.devices[i].requests, stats.requests);
  }
  if (listed > most_listed) fmt::print("  and {} more, which --json lists\n", listed - most_listed);
}

void print_stats_text(const TraceStats& stats, const TraceRemarks& remarks) {
  fmt::print("{}\n\n", join(remarks.notes, "\n"));
  for (const HostOp op : {HostOp::read, HostOp::write, HostOp::trim, HostOp::flush}) {
    fmt::print("{:<13}{} ({:.2f}%){}\n", name_of(op), stats.of(op).requests,
               100 * share_of(stats.of(op).requests, stats.requests),
               stats.of(op).bytes == 0 ? "" : ", " + readable_size(bytes_of(stats, op)));
  }
  for (const auto& [name, count] : stats.zone_commands) {
    fmt::print("{:<13}{} ({:.2f}%){}\n", name, count, 100 * share_of(count, stats.requests),
               name == "append" ? ", among the writes" : "");
  }
  for (const auto& [handle, writes] : stats.by_handle) {
    fmt::print("handle {:<6}{} write(s), {}\n", handle, writes.requests,
               readable_size(bytes_of(writes)));
  }
  const auto percent = [&](std::uint64_t part) { return 100 * share_of(part, stats.transfers()); };
  fmt::print("size         mean {:.2f} KiB, largest {}\n", mean_transfer(stats) / 1024,
             readable_size(stats.largest));
  fmt::print("footprint    {} on {} device(s)\n", readable_size(stats.footprint),
             devices_in_use(stats));
  fmt::print("sequential   {:.1f}%\n", percent(stats.sequential));
  fmt::print("alignment    {:.1f}% unaligned and {:.1f}% across two pages of {}\n",
             percent(stats.unaligned), percent(stats.across_page), readable_size(stats.page_size));
}

std::uint64_t page_size_from(const Arguments& arguments) {
  const SettingSpec spec{.min = "512B", .max = "1GiB", .kind = SettingKind::size};
  try {
    return std::get<std::uint64_t>(spec.parse(arguments.one("page-size").value_or("8KiB")));
  } catch (const InputError& error) {
    throw InputError(fmt::format("--page-size: {}", error.what()));
  }
}

ExitStatus describe_trace_file(const Arguments& arguments) {
  const Settings settings = settings_from(arguments);
  const std::uint64_t page_size = page_size_from(arguments);
  TraceStream stream(TraceInput::from_file(arguments.operand("FILE")), settings,
                     TraceStream::Pacing::as_recorded);
  const TraceStats stats(stream, page_size);
  stream.finish();
  const TraceRemarks remarks = stream.remarks();
  if (arguments.has("json")) {
    print_stats_json(stats, stream, remarks);
  } else {
    print_stats_text(stats, remarks);
    print_stats_charts(stats, stream.reader().devices());
  }
  print_trace_warnings(remarks.warnings, settings);
  return exit_done;
}

const Registration<Command> trace_stats_command{
    {.name = "trace stats",
     .description = "Describe a trace: mix, sizes, rate, footprint, sequentiality and alignment.",
     .operands = {"FILE"},
     .options =
         trace_options({{.name = "json", .help = "Print JSON."},
                        {.name = "page-size",
                         .value = "SIZE",
                         .help = "The page by which alignment is judged; 8KiB by default."}}),
     .examples = {"ssdtlm trace stats traces/synthetic-oltp.spc",
                  "ssdtlm trace stats hm_0.csv.gz --json --page-size 16KiB"},
     .run = describe_trace_file}};

}  // namespace
}  // namespace ssdtlm
