#include "hw/nvme/logs.hpp"

#include <algorithm>
#include <chrono>
#include <variant>

#include "hw/base/nand_limits.hpp"
#include "hw/nvme/command_table.hpp"
#include "hw/nvme/fdp.hpp"
#include "hw/nvme/features.hpp"

namespace ssdtlm::nvme {
namespace {

constexpr std::uint64_t spare_threshold = 10;

bool has_log(const SharedState& shared, LogPage page) {
  switch (page) {
    case LogPage::supported:
    case LogPage::errors:
    case LogPage::health:
    case LogPage::firmware_slot:
    case LogPage::effects:
    case LogPage::endurance:
    case LogPage::features:
    case LogPage::extended_health:
      return true;
    case LogPage::fdp_configurations:
    case LogPage::fdp_handle_usage:
    case LogPage::fdp_statistics:
    case LogPage::fdp_events:
      return shared.has_fdp();
  }
  return false;
}

Structure supported_logs(const SharedState& shared) {
  Structure data(1024);
  for (std::uint32_t page = 0; page < 256; ++page)
    data.put(4 * page, 4, has_log(shared, static_cast<LogPage>(page)) ? 1 : 0);
  return data;
}

Structure error_entries(const SharedState& shared) {
  Structure data;
  for (const Structure& entry : shared.error_log) data.append(entry);
  data.bytes.resize(64 * error_log_entries);
  return data;
}

std::uint64_t media_bytes(const SharedState& shared, std::string_view pages) {
  return shared.count(pages) * shared.context.geometry.page_size;
}

/// The percentage of the blocks that may go bad in use which have not.
std::uint64_t available_spare(const SharedState& shared) {
  const Geometry& geometry = shared.context.geometry;
  const std::uint64_t reserve =
      std::uint64_t{geometry.planes} *
      most_grown_bad_blocks_per_plane(shared.context.settings.apart(), geometry);
  if (reserve == 0) return 100;
  return 100 - std::min(reserve, shared.count("bad_blocks.retired")) * 100 / reserve;
}

std::uint64_t initial_erases(const SharedState& shared) {
  return std::get<std::uint64_t>(shared.context.settings.value("nand.initial_erases"));
}

/// The first bytes of the health log and of the endurance group's agree.
Structure wear_summary(const SharedState& shared) {
  const Settings settings = shared.context.settings.apart();
  const double erases =
      shared.figure("wear.erase_counts.mean") + static_cast<double>(initial_erases(shared));
  const std::uint64_t spare = available_spare(shared);
  Structure data(512);
  data.put(0, 1, spare < spare_threshold ? 1 : 0);
  data.put(3, 1, spare);
  data.put(4, 1, spare_threshold);
  data.put(5, 1,
           static_cast<std::uint64_t>(std::min(255.0, 100 * erases / rated_endurance(settings))));
  return data;
}

Structure health_log(const ControllerState& state) {
  const SharedState& shared = state.shared;
  const std::uint64_t cuts = shared.count("power.cuts");
  Structure data = wear_summary(shared);
  data.bytes[6] = data.bytes[0];  // The endurance group's warnings.
  if (state.features.temperature_alarm()) data.bytes[0] |= std::byte{0b10};
  data.put(1, 2, temperature);
  data.put(32, 16, divide_up(shared.read.sectors, 1000));
  data.put(48, 16, divide_up(shared.written.sectors, 1000));
  data.put(64, 16, shared.read.commands);
  data.put(80, 16, shared.written.commands);
  data.put(96, 16, shared.port.busy_time() / std::chrono::minutes(1));
  data.put(112, 16, cuts + 1);
  data.put(128, 16, shared.context.event_queue.now() / std::chrono::hours(1));
  data.put(144, 16, cuts);
  data.put(160, 16, shared.media_errors);
  data.put(176, 16, shared.errors);
  return data;
}

Structure endurance_log(const SharedState& shared) {
  constexpr std::uint64_t unit = 1'000'000'000;
  const Geometry& geometry = shared.context.geometry;
  Structure data = wear_summary(shared);
  data.put(32, 16,
           divide_up(geometry.pages() * geometry.page_size *
                         rated_endurance(shared.context.settings.apart()),
                     unit));
  data.put(48, 16, divide_up(shared.read.sectors * sector_size, unit));
  data.put(64, 16, divide_up(shared.written.sectors * sector_size, unit));
  data.put(80, 16, divide_up(media_bytes(shared, "flash.programs.total"), unit));
  data.put(96, 16, shared.read.commands);
  data.put(112, 16, shared.written.commands);
  data.put(128, 16, shared.media_errors);
  data.put(144, 16, shared.errors);
  data.put(160, 16, shared.namespaces.writable_sectors() * sector_size);
  return data;
}

/// It counts the media's bytes singly, where the endurance group's log counts billions.
Structure extended_health_log(const SharedState& shared) {
  Structure data(512);
  data.put(0, 16, media_bytes(shared, "flash.programs.total"));
  data.put(16, 16, media_bytes(shared, "flash.reads.total"));
  data.put(32, 6, shared.count("bad_blocks.retired"));
  data.put(38, 2, available_spare(shared));
  data.put(56, 8, shared.media_errors);
  data.put(88, 4, shared.count("wear.erase_counts.max") + initial_erases(shared));
  data.put(92, 4, shared.count("wear.erase_counts.min") + initial_erases(shared));
  data.put(494, 2, 2);                      // The page's version,
  data.put(496, 8, 0xa4f2'bfea'2810'afc5);  // and its GUID.
  data.put(504, 8, 0xafd5'14c9'7c6f'4f9c);
  return data;
}

Structure firmware_log() {
  Structure data(512);
  data.put(0, 1, 1);  // The active slot.
  data.put_text(8, 8, firmware_revision);
  return data;
}

Reply whole_log(const ControllerState& state, const Command& command) {
  const SharedState& shared = state.shared;
  const auto page = static_cast<LogPage>(bits(command.cdw10, 0, 8));
  const auto set = static_cast<CommandSet>(bits(command.cdw14, 24, 8));
  const bool of_fdp = page >= LogPage::fdp_configurations && page <= LogPage::fdp_events;
  if (!has_log(shared, page)) return {Status::invalid_log_page};
  if ((of_fdp || page == LogPage::endurance) && bits(command.cdw11, 16, 16) != endurance_group)
    return {Status::invalid_field};
  switch (page) {
    case LogPage::supported:
      return {.data = supported_logs(shared)};
    case LogPage::errors:
      return {.data = error_entries(shared)};
    case LogPage::health:
      if (command.nsid != 0 && command.nsid != all_namespaces) return {Status::invalid_field};
      return {.data = health_log(state)};
    case LogPage::firmware_slot:
      return {.data = firmware_log()};
    case LogPage::effects:
      if (!state.offers(set)) return {Status::invalid_field};
      return {.data = command_effects(state, set)};
    case LogPage::endurance:
      return {.data = endurance_log(shared)};
    case LogPage::features:
      return {.data = supported_features(state)};
    case LogPage::fdp_configurations:
      return {.data = fdp_configurations(shared)};
    case LogPage::fdp_handle_usage:
      return {.data = fdp_handle_usage(shared)};
    case LogPage::fdp_statistics:
      return {.data = fdp_statistics(shared)};
    case LogPage::fdp_events:
      return {.data = fdp_event_log(shared, bits(command.cdw10, 8) != 0)};
    case LogPage::extended_health:
      return {.data = extended_health_log(shared)};
  }
  return {Status::invalid_log_page};
}

bool names_a_block(IoOpcode opcode) {
  return opcode == IoOpcode::read || opcode == IoOpcode::write ||
         opcode == IoOpcode::write_zeroes || opcode == IoOpcode::zone_append ||
         opcode == IoOpcode::zone_management_send || opcode == IoOpcode::zone_management_receive;
}

}  // namespace

Reply get_log_page(const ControllerState& state, const Command& command) {
  Reply reply = whole_log(state, command);
  if (reply.status != Status::success) return reply;
  std::vector<std::byte>& bytes = reply.data.bytes;
  const std::uint64_t offset = std::uint64_t{command.cdw13} << 32U | command.cdw12;
  const bool by_index = bits(command.cdw14, 23) != 0;
  if (by_index || offset % 4 != 0 || offset > bytes.size()) return {Status::invalid_field};
  bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(offset));
  return reply;
}

void log_error(SharedState& shared, const Completion& completion, const Command* command) {
  Structure entry(64);
  entry.put(0, 8, ++shared.errors);
  entry.put(8, 2, completion.sq_id);
  entry.put(10, 2, completion.id);
  entry.put(12, 2, completion.status_field);
  entry.put(14, 2, 0xffff);  // It does not say which field was wrong.
  if (command != nullptr) {
    if (completion.sq_id != 0 && names_a_block(static_cast<IoOpcode>(command->opcode)))
      entry.put(16, 8, command->lba());
    entry.put(24, 4, command->nsid);
  }
  if (shared.error_log.size() == error_log_entries) shared.error_log.pop_back();
  shared.error_log.push_front(entry);
}

}  // namespace ssdtlm::nvme
