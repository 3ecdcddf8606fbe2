#pragma once

// A small NVMe driver, with one pair of I/O queues. It knows the specification and nothing of the
// drive. Like the specification, it is little-endian.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>

/// What the driver needs of its machine.
struct Machine {
  virtual ~Machine() = default;
  virtual std::uint32_t read_register(std::uint32_t offset) = 0;
  virtual void write_register(std::uint32_t offset, std::uint32_t value) = 0;
  virtual void wait_for_interrupt() = 0;
  /// The physical address of new, zeroed pages.
  virtual std::uint32_t allocate(std::uint32_t bytes) = 0;
  virtual unsigned char* at(std::uint64_t address) = 0;
};

class Driver {
 public:
  static constexpr std::uint32_t page = 4096;
  static constexpr std::uint16_t queue_entries = 16;

  /// Brings the controller up, and learns of namespace 1.
  explicit Driver(Machine& machine) : machine_(machine) {
    machine_.write_register(cc, 0);
    await_status(ready, 0);
    machine_.write_register(aqa, (queue_entries - 1) * 0x10001);
    machine_.write_register(asq, admin_.submissions);
    machine_.write_register(acq, admin_.completions);
    machine_.write_register(cc, enabled);
    await_status(ready, ready);

    execute(admin_, {.opcode = identify, .prp1 = scratch_, .cdw10 = 1});
    model.assign(machine_.at(scratch_ + 24), machine_.at(scratch_ + 64));
    model.erase(model.find_last_not_of(' ') + 1);
    execute(admin_, {.opcode = identify, .nsid = 1, .prp1 = scratch_});
    blocks = load<std::uint64_t>(scratch_);
    const unsigned format = load<std::uint8_t>(scratch_ + 26) & 0xfU;
    block_bytes = 1U << load<std::uint8_t>(scratch_ + 128 + 4 * format + 2);

    const std::uint32_t size_and_id = (queue_entries - 1) << 16 | io_.id;
    execute(admin_, {.opcode = set_features, .cdw10 = 7});  // One queue of each kind.
    // Both are contiguous. The first has interrupts on vector 0, and the second names the first.
    execute(admin_,
            {.opcode = create_cq, .prp1 = io_.completions, .cdw10 = size_and_id, .cdw11 = 3});
    execute(admin_, {.opcode = create_sq,
                     .prp1 = io_.submissions,
                     .cdw10 = size_and_id,
                     .cdw11 = 1U << 16 | 1});
  }

  /// `buffer` is the address of a page. Several commands are outstanding at once.
  void write(std::uint64_t offset, std::uint32_t buffer, std::uint32_t bytes) {
    transfer(write_blocks, offset, buffer, bytes);
  }
  void read(std::uint64_t offset, std::uint32_t buffer, std::uint32_t bytes) {
    transfer(read_blocks, offset, buffer, bytes);
  }
  void flush() { execute(io_, {.opcode = flush_cache, .nsid = 1}); }

  /// The write commands that the health log counts.
  std::uint64_t logged_writes() {
    execute(admin_,
            {.opcode = get_log_page, .nsid = ~0U, .prp1 = scratch_, .cdw10 = 127 << 16 | 2});
    return load<std::uint64_t>(scratch_ + 80);
  }

  void shut_down() {
    machine_.write_register(cc, enabled | 1U << 14);
    await_status(0b1100, 0b1000);
  }

  std::string model;
  std::uint64_t blocks = 0;
  std::uint32_t block_bytes = 0;

 private:
  enum Register { cc = 0x14, csts = 0x1c, aqa = 0x24, asq = 0x28, acq = 0x30, doorbells = 0x1000 };
  enum Admin { create_sq = 1, get_log_page = 2, create_cq = 5, identify = 6, set_features = 9 };
  enum Io { flush_cache = 0, write_blocks = 1, read_blocks = 2 };
  static constexpr std::uint32_t ready = 1;
  static constexpr std::uint32_t enabled = 0x460001;  // With entries of 64 and 16 bytes.
  static constexpr std::uint32_t longest_command = 16 * page;

  struct Command {
    std::uint16_t opcode = 0;  // With its flags.
    std::uint16_t id = 0;
    std::uint32_t nsid = 0;
    std::uint64_t unused[2] = {};
    std::uint64_t prp1 = 0;
    std::uint64_t prp2 = 0;
    std::uint32_t cdw10 = 0, cdw11 = 0, cdw12 = 0, cdw13 = 0, cdw14 = 0, cdw15 = 0;
  };

  struct QueuePair {
    std::uint32_t id;
    std::uint32_t submissions;
    std::uint32_t completions;
    std::uint32_t tail = 0;
    std::uint32_t head = 0;
    std::uint32_t phase = 1;
    std::uint32_t busy_ids = 0;  // A bit each.
  };

  template <class Value>
  Value load(std::uint64_t address) {
    Value value;
    std::memcpy(&value, machine_.at(address), sizeof value);
    return value;
  }

  void await_status(std::uint32_t mask, std::uint32_t value) {
    for (std::uint32_t status; ((status = machine_.read_register(csts)) & mask) != value;) {
      if ((status & 2) != 0) throw std::runtime_error("the controller has a fatal status");
    }
  }

  /// A ring holds one entry less than its size, and so many ids are in use.
  std::uint16_t free_id(QueuePair& pair) {
    while (pair.busy_ids == (1U << (queue_entries - 1)) - 1) reap(pair);
    std::uint16_t id = 0;
    while ((pair.busy_ids >> id & 1) != 0) ++id;
    return id;
  }

  void submit(QueuePair& pair, const Command& command) {
    pair.busy_ids |= 1U << command.id;
    std::memcpy(machine_.at(pair.submissions + 64 * pair.tail), &command, 64);
    pair.tail = (pair.tail + 1) % queue_entries;
    machine_.write_register(doorbells + 8 * pair.id, pair.tail);
  }

  /// Takes the next completion, which is new once its phase tag has turned.
  void reap(QueuePair& pair) {
    const std::uint32_t entry = pair.completions + 16 * pair.head;
    while ((load<std::uint16_t>(entry + 14) & 1U) != pair.phase) machine_.wait_for_interrupt();
    if (const unsigned status = load<std::uint16_t>(entry + 14) >> 1 & 0x7ff; status != 0) {
      throw std::runtime_error("a command has failed with status code type " +
                               std::to_string(status >> 8) + " and code " +
                               std::to_string(status & 0xff));
    }
    pair.busy_ids &= ~(1U << load<std::uint16_t>(entry + 12));
    pair.head = (pair.head + 1) % queue_entries;
    if (pair.head == 0) pair.phase ^= 1;
    machine_.write_register(doorbells + 8 * pair.id + 4, pair.head);
  }

  void execute(QueuePair& pair, const Command& command) {
    submit(pair, command);
    reap(pair);
  }

  void transfer(Io opcode, std::uint64_t offset, std::uint32_t buffer, std::uint32_t bytes) {
    for (std::uint32_t done = 0; done < bytes; done += longest_command) {
      const std::uint32_t length = std::min(longest_command, bytes - done);
      const std::uint64_t lba = (offset + done) / block_bytes;
      Command command{static_cast<std::uint16_t>(opcode), free_id(io_), 1};
      command.cdw10 = static_cast<std::uint32_t>(lba);
      command.cdw11 = static_cast<std::uint32_t>(lba >> 32);
      command.cdw12 = length / block_bytes - 1;
      // PRP2 is the second page, or with more pages the address of a list of all but the first.
      command.prp1 = buffer + done;
      command.prp2 = length <= 2 * page ? command.prp1 + page : lists_ + page * command.id;
      for (std::uint32_t index = 1; length > 2 * page && index * page < length; ++index) {
        const std::uint64_t address = command.prp1 + index * page;
        std::memcpy(machine_.at(command.prp2 + 8 * (index - 1)), &address, 8);
      }
      submit(io_, command);
    }
    while (io_.busy_ids != 0) reap(io_);
  }

  Machine& machine_;
  QueuePair admin_{0, machine_.allocate(page), machine_.allocate(page)};
  QueuePair io_{1, machine_.allocate(page), machine_.allocate(page)};
  std::uint32_t scratch_ = machine_.allocate(page);
  std::uint32_t lists_ = machine_.allocate(queue_entries * page);
};
