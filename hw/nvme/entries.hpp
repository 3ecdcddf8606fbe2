#pragma once

// The entries of NVMe's queues as they lie in memory, and the numbers in them.

#include <bit>
#include <cstdint>

namespace ssdtlm::nvme {

static_assert(std::endian::native == std::endian::little, "NVMe's structures are used as they lie");

/// `count` bits of `word`, from bit `first` up.
constexpr std::uint32_t bits(std::uint64_t word, unsigned first, unsigned count = 1) {
  return static_cast<std::uint32_t>((word >> first) & ((std::uint64_t{1} << count) - 1));
}

inline constexpr std::uint32_t all_namespaces = 0xffffffff;

enum class AdminOpcode : std::uint8_t {
  delete_sq = 0x00,
  create_sq = 0x01,
  get_log_page = 0x02,
  delete_cq = 0x04,
  create_cq = 0x05,
  identify = 0x06,
  abort = 0x08,
  set_features = 0x09,
  get_features = 0x0a,
  async_event_request = 0x0c,
  keep_alive = 0x18,
  directive_send = 0x19,
  directive_receive = 0x1a,
};

enum class IoOpcode : std::uint8_t {
  flush = 0x00,
  write = 0x01,
  read = 0x02,
  write_zeroes = 0x08,
  dataset_management = 0x09,
  io_management_receive = 0x12,
  io_management_send = 0x1d,
  zone_management_send = 0x79,
  zone_management_receive = 0x7a,
  zone_append = 0x7d,
};

/// The status code type, and below it the status code. Each CommandStatus is one too.
enum class Status : std::uint16_t {
  success = 0x000,
  invalid_opcode = 0x001,
  invalid_field = 0x002,
  data_transfer_error = 0x004,
  aborted_by_power_loss = 0x005,
  abort_requested = 0x007,
  invalid_namespace = 0x00b,
  command_sequence_error = 0x00c,
  data_sgl_length_invalid = 0x00f,
  sgl_descriptor_type_invalid = 0x011,
  prp_offset_invalid = 0x013,
  fdp_disabled = 0x029,
  lba_out_of_range = 0x080,
  completion_queue_invalid = 0x100,
  invalid_queue_identifier = 0x101,
  invalid_queue_size = 0x102,
  async_event_limit_exceeded = 0x105,
  invalid_interrupt_vector = 0x108,
  invalid_log_page = 0x109,
  invalid_queue_deletion = 0x10c,
  feature_not_saveable = 0x10d,
  feature_not_changeable = 0x10e,
  feature_not_namespace_specific = 0x10f,
  command_set_combination_rejected = 0x12b,
  unrecovered_read_error = 0x281,
};

/// A submission queue entry.
struct Command {
  std::uint8_t opcode = 0;
  std::uint8_t flags = 0;  ///< FUSE in bits 1:0, and PSDT in bits 7:6.
  std::uint16_t id = 0;
  std::uint32_t nsid = 0;
  std::uint32_t cdw2 = 0;
  std::uint32_t cdw3 = 0;
  std::uint64_t metadata = 0;
  std::uint64_t prp1 = 0;  ///< With `prp2`, an SGL descriptor on a fabric.
  std::uint64_t prp2 = 0;
  std::uint32_t cdw10 = 0;
  std::uint32_t cdw11 = 0;
  std::uint32_t cdw12 = 0;
  std::uint32_t cdw13 = 0;
  std::uint32_t cdw14 = 0;
  std::uint32_t cdw15 = 0;

  /// Whether its data, if it has any, goes from the host to the controller.
  [[nodiscard]] bool sends_data() const { return bits(opcode, 0) != 0; }
  [[nodiscard]] std::uint64_t lba() const { return std::uint64_t{cdw11} << 32U | cdw10; }
};
static_assert(sizeof(Command) == 64);

/// A completion queue entry.
struct Completion {
  std::uint64_t result = 0;  ///< Dwords 0 and 1.
  std::uint16_t sq_head = 0;
  std::uint16_t sq_id = 0;
  std::uint16_t id = 0;
  std::uint16_t status_field = 0;  ///< Its lowest bit is the phase tag, and its highest DNR.

  [[nodiscard]] Status status() const { return static_cast<Status>(bits(status_field, 1, 11)); }
};
static_assert(sizeof(Completion) == 16);

}  // namespace ssdtlm::nvme
