#pragma once

// A host for NvmeDrive. It shares no structure or constant with the controller: the offsets and
// numbers here and in the tests are the specification's.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "tb/public/nvme.hpp"

namespace ssdtlm::test {

/// A conventional namespace, and one with zones of 16 blocks of 4 KiB, of which 12 can be written.
inline const std::string beside_zones =
    "tiny geometry.channels=2 geometry.pages_per_block=8 ftl.superblock_dies=2 nvme.namespaces=2 "
    "zns.namespaces=1 zns.zone_capacity=48KiB zns.max_open=2 zns.max_active=3 ";

/// A little-endian number in some bytes, and the reverse.
std::uint64_t field_at(const std::string& bytes, std::size_t offset, std::size_t size);
std::string little_endian(std::uint64_t value, std::size_t size);

struct Sqe {
  std::uint8_t opcode = 0;
  std::uint32_t nsid = 0;
  std::uint64_t d10 = 0;  ///< With dword 11, if that is an LBA's upper half.
  std::uint32_t d11 = 0;
  std::uint32_t d12 = 0;
  std::uint32_t d13 = 0;
  std::uint32_t d14 = 0;
  std::uint8_t flags = 0;
  std::uint64_t prp1 = 0;
  std::uint64_t prp2 = 0;
};

struct Cqe {
  [[nodiscard]] std::uint64_t at(std::size_t offset, std::size_t size) const {
    return field_at(data, offset, size);
  }

  std::uint64_t result = 0;
  unsigned sq_head = 0;
  unsigned sq_id = 0;
  unsigned id = 0;
  unsigned status = 0;  ///< SCT and SC.
  bool do_not_retry = false;
  std::string data;
};

class NvmeHost : public sc_core::sc_module {
 public:
  static constexpr std::uint32_t memory_bytes = 16 << 20;
  /// CC: enabled, with all command sets, and entries of 64 and 16 bytes.
  static constexpr std::uint32_t usual_cc = 0x46'0061;

  NvmeHost(const sc_core::sc_module_name& name, const std::string& words, NvmeOptions options = {});

  /// Simulates `body`, which may call what follows, after `enable` and with queue pair 1.
  void run(const std::function<void()>& body);
  void run_disabled(const std::function<void()>& body);

  tlm::tlm_response_status access(tlm::tlm_command command, std::uint64_t offset,
                                  std::uint64_t& value, unsigned size);
  std::uint64_t get(std::uint64_t offset, unsigned size = 4);
  void set(std::uint64_t offset, std::uint64_t value, unsigned size = 4);
  void await_status(std::uint32_t mask, std::uint32_t value);
  void enable(std::uint32_t cc = usual_cc);
  void disable();
  /// Its submission queue has the id of its completion queue.
  void create_pair(std::uint16_t id, std::uint32_t size, std::uint32_t vector = 0);

  /// Returns the command's id.
  unsigned submit(std::uint16_t queue, const Sqe& command);
  /// With its data in scattered pages, from `data_offset` in the first on.
  unsigned submit(std::uint16_t queue, Sqe command, const std::string& data);
  std::optional<Cqe> poll(std::uint16_t queue, bool acknowledge_it = true);
  Cqe reap(std::uint16_t queue);
  void acknowledge(std::uint16_t queue);

  /// These wait for the completion. The data is sent, or only says how much is to come back.
  Cqe admin(const Sqe& command, const std::string& data = "");
  Cqe io(const Sqe& command, const std::string& data = "");
  Cqe identify(std::uint32_t cns, std::uint32_t nsid = 0, std::uint32_t csi = 0);
  Cqe log(std::uint32_t page, std::uint32_t bytes, std::uint32_t group = 0);
  Cqe read(std::uint32_t nsid, std::uint64_t lba, std::uint32_t blocks);
  Cqe write(std::uint32_t nsid, std::uint64_t lba, const std::string& data, std::uint32_t d12 = 0,
            std::uint32_t d13 = 0);

  std::uint64_t new_pages(std::uint64_t bytes);

  NvmeDrive drive;
  sc_core::sc_vector<sc_core::sc_signal<bool>> lines;
  std::string memory = std::string(memory_bytes, '\0');
  sc_core::sc_time memory_latency;
  std::uint32_t block_bytes = 512;
  std::uint32_t data_offset = 0;
  std::uint32_t list_offset = 0;

 private:
  struct Pair {
    std::uint64_t sq = 0;
    std::uint64_t cq = 0;
    std::uint32_t size = 0;
    std::uint32_t tail = 0;
    std::uint32_t head = 0;
    bool phase = true;
  };
  struct Stretch {
    std::uint64_t address;
    std::size_t bytes;
  };

  void serve(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
  Pair& new_pair(std::uint16_t id, std::uint32_t size);

  tlm_utils::simple_initiator_socket<NvmeHost> to_registers_{"to_registers"};
  tlm_utils::simple_target_socket<NvmeHost> from_dma_{"from_dma"};
  sc_core::sc_event written_;
  std::map<std::uint16_t, Pair> pairs_;
  std::map<unsigned, std::vector<Stretch>> buffers_;  ///< By command id.
  std::uint32_t page_size_ = 4096;
  std::uint64_t next_queue_ = 0;
  std::uint64_t next_page_ = memory_bytes;
  std::uint16_t ids_ = 0;
};

}  // namespace ssdtlm::test
