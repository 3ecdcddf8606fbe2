#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "hw/nvme/controller.hpp"
#include "hw/nvme/pcie/dma.hpp"

namespace ssdtlm::nvme {

/// A circular queue in the host's memory.
struct Ring {
  /// The entries from the head up to that position.
  [[nodiscard]] std::uint32_t distance_to(std::uint32_t position) const {
    return (position + size - head) % size;
  }
  [[nodiscard]] std::uint32_t used() const { return distance_to(tail); }

  std::uint16_t id = 0;
  std::uint64_t base = 0;
  std::uint32_t size = 0;
  std::uint32_t head = 0;
  std::uint32_t tail = 0;
  bool deleted = false;  ///< A thread that waits for its DMA can still hold it.
};

struct CompletionQueue;

struct SubmissionQueue : Ring {
  CompletionQueue* completions = nullptr;
  std::uint32_t outstanding = 0;  ///< Fetched, and without a completion in memory.
  bool halted = false;            ///< By a bad doorbell, for good.
};

/// A command, from its fetch until its completion is in memory.
struct Exchange {
  std::shared_ptr<SubmissionQueue> queue;
  Command command;
  std::vector<Region> regions;
  Completion completion;
  std::vector<std::byte> data;  ///< For the host.
  std::uint64_t turn = 0;       ///< How many commands had ended before it.
};

struct CompletionQueue : Ring {
  [[nodiscard]] std::uint32_t unacknowledged() const {
    return last_unwritten && used() != 0 ? used() - 1 : used();
  }

  std::optional<std::uint16_t> vector;  ///< Empty if it has no interrupts.
  bool phase = true;
  bool last_unwritten = false;  ///< The entry before the tail is on its way to the memory.
  std::deque<Exchange> waiting;
};

/// The queues of a PCIe controller: their creation, their doorbells and their turns.
class Queues {
 public:
  void create_admin_pair(std::uint64_t sq_base, std::uint32_t sq_size, std::uint64_t cq_base,
                         std::uint32_t cq_size);
  /// Does what one of the four admin commands asks.
  Status manage(const Command& command, const Controller& controller, const Profile& profile);
  void delete_all();

  /// Doorbells count from that of the admin submission queue. Returns the host's error, if any.
  std::optional<Controller::ErrorEvent> ring(std::uint32_t doorbell, std::uint32_t value);

  /// In round robin, a queue with a command to fetch; or null.
  std::shared_ptr<SubmissionQueue> next_to_fetch();
  /// Of the queues with room, that whose completion has waited longest; or null. So an aborted
  /// command's comes before the Abort's, as it must.
  [[nodiscard]] std::shared_ptr<CompletionQueue> next_to_post() const;

  /// The completions behind that interrupt vector that the host has not acknowledged.
  [[nodiscard]] std::uint32_t unacknowledged(std::uint16_t vector) const;
  [[nodiscard]] bool admin_unacknowledged() const;

 private:
  Status create_cq(const Command& command, const Ring& ring, const Profile& profile);
  Status create_sq(const Command& command, const Ring& ring, const Controller& controller);
  Status delete_cq(std::uint16_t id);
  Status delete_sq(std::uint16_t id);

  std::map<std::uint16_t, std::shared_ptr<SubmissionQueue>> submission_;
  std::map<std::uint16_t, std::shared_ptr<CompletionQueue>> completion_;
  std::uint16_t last_fetched_ = 0;
};

/// CC.MPS, in bytes.
inline std::uint32_t memory_page_size(const Controller& controller) {
  return 4096U << bits(*controller.property(static_cast<std::uint32_t>(Property::cc)), 7, 4);
}

}  // namespace ssdtlm::nvme
