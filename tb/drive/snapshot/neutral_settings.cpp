// Preconditioning is untimed, makes one write at a time and meets no bit errors. A test changes
// each setting that is named here, and requires the same snapshot, byte for byte.

#include "tb/drive/snapshot/neutral_settings.hpp"

#include <algorithm>
#include <string_view>

#include "hw/base/util/text.hpp"
#include "tb/drive/drive_model.hpp"

namespace ssdtlm {
namespace {

/// Key by key, so that a new one counts until someone adds it.
constexpr std::string_view timed_hardware_keys =
    "accelerators.gc_copy.latency accelerators.gc_copy.queue_depth accelerators.gc_copy.rate "
    "accelerators.map_lookup.latency accelerators.map_lookup.queue_depth "
    "accelerators.map_lookup.rate accelerators.victim_search.latency "
    "accelerators.victim_search.queue_depth accelerators.victim_search.rate bus.arbiter "
    "bus.arbiter_clock bus.commands_first bus.rate bus.spare_ratio "
    "controller.command_slots controller.cores controller.interconnect_latency dram.latency "
    "controller.interconnect dram.model flash.controller nand.model sram.model "
    "dram.rate ecc.codeword ecc.correctable_bits ecc.decode_latency ecc.encode_latency "
    "ecc.max_read_retries ecc.rate energy.bus_byte energy.controller_power energy.die_idle_power "
    "energy.erase energy.program energy.read flash.cache_program flash.cache_read "
    "flash.max_overtakes flash.max_suspends flash.multi_plane flash.reads_per_suspend "
    "flash.scheduler flash.search_window flash.status_polling flash.suspend host.ideal_link "
    "host.interface host.link_latency host.queue_depth memory.buffers memory.tables "
    "nand.die_fails_after nand.disturb_reads nand.retention_time "
    "nand.slc_error_factor "
    "nand.error_growth nand.initial_erases nand.retry_gain nand.t_cbsy "
    "nand.t_erase nand.t_program nand.t_rcbsy nand.t_read nand.t_resume nand.t_suspend "
    "nvme.arbitration nvme.arbitration_burst nvme.coalesce_count nvme.coalesce_time "
    "nvme.interrupt_latency nvme.interrupts onfi.mode onfi.row_cycles onfi.t_adl onfi.t_ccs "
    "onfi.t_cs onfi.t_dbsy onfi.t_rc onfi.t_rhw onfi.t_rr onfi.t_wb onfi.t_wc onfi.t_whr "
    "pcie.generation pcie.lane_rate pcie.lanes pcie.max_payload pcie.packet_overhead "
    "host.memory_latency nvme.host_memory nvme.host_memory_reads read_cache.size "
    "nvme.lba_size sata.frame_overhead sata.generation "
    "sata.queued_trim sata.tags sram.latency sram.rate "
    "energy.slc_program flash.partial_reads flash.plane_reads flash.suspend_interval "
    "energy.accelerator_idle_power energy.accelerator_item energy.channel_power energy.core_cycle "
    "energy.core_idle_power energy.dram_byte energy.sram_byte energy.voltage_slope "
    "nand.partial_read_ratio nand.planes_per_group nand.slc.t_program nand.slc.t_read";

/// The firmware reads these, for what its steps cost, for idle time, for refresh and for its report
/// of wear.
constexpr std::string_view timed_firmware_keys =
    "buffer.whole_commands accelerators.gc_copy.enabled accelerators.map_lookup.enabled "
    "accelerators.victim_search.enabled controller.frequency controller.idle_time "
    "power.free_flush power.hold_up read_cache.streams read_cache.trigger "
    "gc.idle_threshold nand.endurance nand.bit_error_rate nand.initial_age refresh.max_age "
    "refresh.max_reads ftl.padding_delay";

constexpr std::string_view load_groups = "fio flow phase steady_state trace warmup workload";
/// `geometry.fit` only chooses the value of another setting.
constexpr std::string_view load_keys =
    "geometry.fit host.completion_time host.software_latency host.span host.submit_time "
    "host.threads nvme.namespaces";
constexpr std::string_view power_cut_keys =
    "power.cut_after power.cut_at_operation power.expect_cuts";
/// They bear on nothing that is saved, and say how a run tests its drive.
constexpr std::string_view test_bench_keys = "check.protocol power.max_cuts power.spacing";

bool among(std::string_view words, std::string_view word) {
  const std::vector<std::string_view> all = split(words, ' ');
  return std::ranges::find(all, word) != all.end();
}

}  // namespace

bool is_of_load(const std::string& key) {
  return among(load_groups, key.substr(0, key.find('.'))) || among(load_keys, key);
}

bool is_of_timed_hardware(const std::string& key) { return among(timed_hardware_keys, key); }

Bearing bearing_of(const std::string& key, const DriveModel& drive) {
  const std::string group = key.substr(0, key.find('.'));
  // `defaults` only chooses the values of other settings.
  if (key == "defaults" || group == "cycles" || among(timed_firmware_keys, key))
    return Bearing::none;
  if (among(power_cut_keys, key)) return Bearing::through_cuts;
  // A scheme may place its data by any setting, such as the time of a program.
  if (drive.firmware_consults(key)) return Bearing::direct;
  if (is_of_load(key)) return Bearing::through_pages;
  const bool neutral = is_of_timed_hardware(key) || among(test_bench_keys, key);
  return neutral ? Bearing::none : Bearing::direct;
}

bool describes_drive(const std::string& key, const DriveModel& drive) {
  const Bearing bearing = bearing_of(key, drive);
  if (bearing == Bearing::none) return !among(test_bench_keys, key);
  return bearing == Bearing::direct || key == "nvme.namespaces";
}

}  // namespace ssdtlm
