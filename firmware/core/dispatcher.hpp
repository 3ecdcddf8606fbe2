#pragma once

#include <cstdint>

#include "firmware/core/ftl.hpp"
#include "firmware/core/range_locks.hpp"
#include "firmware/core/zoning.hpp"

namespace ssdtlm {

/// Gives each host command a thread, orders those that overlap, and splits them for the FTL.
class Dispatcher {
 public:
  /// `zoning` is null for a drive without zones.
  Dispatcher(FirmwareContext& context, Ftl& ftl, RangeLocks& locks, Zoning* zoning);

  void accept(HostCommand& command);
  /// The capacitors save what is in RAM now, so what commands add later is not durable.
  void power_failed() { on_capacitors_ = true; }

 private:
  void serve(Task& task, HostCommand& command);
  /// What any drive refuses, whatever the state of its zones.
  [[nodiscard]] CommandStatus check(const HostCommand& command) const;
  void carry_out(Task& task, HostCommand& command);
  void flush(Task& task);
  void update_handle(Task& task, HostCommand& command);
  void read(Task& task, HostCommand& command);
  void write(Task& task, HostCommand& command, std::uint64_t first_sector);
  void manage_zones(Task& task, HostCommand& command, const Zoning::Extent& extent);
  void trim(Task& task, const HostCommand& command);
  void write_zeros(Task& task, std::uint64_t sector, std::uint64_t end);

  /// Whether what is in RAM is as safe as in flash. Preconditioning must really empty the buffer.
  [[nodiscard]] bool ram_is_durable() const {
    return free_flushes_ != nullptr && !on_capacitors_ && !idle_.suspended();
  }

  [[nodiscard]] std::uint32_t unit_of(std::uint64_t sector) const {
    return static_cast<std::uint32_t>(sector / unit_sectors_);
  }
  /// Where the transfer that begins at `sector` ends.
  [[nodiscard]] std::uint64_t transfer_end(std::uint64_t sector, std::uint64_t end) const;
  void split(std::uint64_t sector, std::uint64_t end, Scratch<Piece>& pieces) const;

  Hal& hal_;
  Ftl& ftl_;
  Zoning* zoning_;
  FdpLayout fdp_;
  PlacementHandles* handles_;
  std::uint64_t conventional_sectors_;
  IdleWatch& idle_;
  std::uint32_t unit_sectors_;
  std::uint32_t page_sectors_;
  std::uint64_t transfer_sectors_;
  bool saves_trims_;
  Cost dispatch_;
  Cost completion_;
  std::uint64_t& bytes_written_;
  std::uint64_t& fua_writes_;
  std::uint64_t* free_flushes_ = nullptr;  ///< Null unless the drive relies on capacitors.
  bool on_capacitors_ = false;
  RangeLocks& locks_;
};

}  // namespace ssdtlm
