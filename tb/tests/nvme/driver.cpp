#include "tb/tests/nvme/driver.hpp"

#include <sysc/kernel/sc_spawn.h>

#include <algorithm>
#include <cstring>

#include <gtest/gtest.h>

#include "tb/tests/embed/initiator.hpp"

namespace ssdtlm::test {
namespace {

constexpr std::uint64_t memory_for_queues = 2 << 20;

}  // namespace

std::uint64_t field_at(const std::string& bytes, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  while (size-- != 0) value = value << 8U | static_cast<unsigned char>(bytes.at(offset + size));
  return value;
}

std::string little_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

NvmeHost::NvmeHost(const sc_core::sc_module_name& name, const std::string& words,
                   NvmeOptions options)
    : sc_module(name),
      drive("drive", checked_settings(words), options),
      lines("lines", options.interrupts) {
  from_dma_.register_b_transport(this, &NvmeHost::serve);
  to_registers_.bind(drive.registers);
  drive.dma.bind(from_dma_);
  drive.interrupts.bind(lines);
}

void NvmeHost::serve(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  const std::uint64_t address = payload.get_address();
  const unsigned length = payload.get_data_length();
  if (address >= memory.size() || length > memory.size() - address) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    return;
  }
  delay += memory_latency;
  if (payload.is_read()) {
    std::memcpy(payload.get_data_ptr(), &memory[address], length);
  } else {
    if (delay != sc_core::SC_ZERO_TIME) wait(delay);
    delay = sc_core::SC_ZERO_TIME;
    std::memcpy(&memory[address], payload.get_data_ptr(), length);
    written_.notify(sc_core::SC_ZERO_TIME);
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void NvmeHost::run_disabled(const std::function<void()>& body) {
  bool finished = false;
  sc_core::sc_spawn_options options;
  options.set_stack_size(1 << 20);
  const auto thread = [&] {
    body();
    finished = true;
    // A thread that ended would confuse AddressSanitizer about the stack.
    sc_core::wait();  // For ever, since it is sensitive to nothing.
  };
  sc_core::sc_spawn(thread, "driver", &options);
  sc_core::sc_start();
  EXPECT_TRUE(finished) << "the driver still waits";
}

void NvmeHost::run(const std::function<void()>& body) {
  run_disabled([&] {
    enable();
    create_pair(1, std::min<std::uint32_t>(64, get(0) % 65536 + 1));
    body();
  });
}

tlm::tlm_response_status NvmeHost::access(tlm::tlm_command command, std::uint64_t offset,
                                          std::uint64_t& value, unsigned size) {
  Transfer transfer(command, offset, little_endian(value, size));
  sc_core::sc_time delay;
  to_registers_->b_transport(transfer, delay);
  value = field_at(transfer.bytes, 0, size);
  return transfer.get_response_status();
}

std::uint64_t NvmeHost::get(std::uint64_t offset, unsigned size) {
  std::uint64_t value = ~0ULL;
  EXPECT_EQ(access(tlm::TLM_READ_COMMAND, offset, value, size), tlm::TLM_OK_RESPONSE);
  return value;
}

void NvmeHost::set(std::uint64_t offset, std::uint64_t value, unsigned size) {
  EXPECT_EQ(access(tlm::TLM_WRITE_COMMAND, offset, value, size), tlm::TLM_OK_RESPONSE);
}

void NvmeHost::await_status(std::uint32_t mask, std::uint32_t value) {
  for (int tries = 0; (get(0x1c) & mask) != value; ++tries) {
    ASSERT_LT(tries, 100'000) << "CSTS is " << get(0x1c);
    wait(10, sc_core::SC_US);
  }
}

NvmeHost::Pair& NvmeHost::new_pair(std::uint16_t id, std::uint32_t size) {
  constexpr std::uint64_t room = 64 << 10;
  next_queue_ = (next_queue_ + 2 * room) % memory_for_queues;
  std::fill_n(&memory[next_queue_], 2 * room, '\0');
  return pairs_[id] = {next_queue_, next_queue_ + room, size};
}

void NvmeHost::enable(std::uint32_t cc) {
  const Pair& pair = new_pair(0, 8);
  page_size_ = 4096U << (cc >> 7U & 15U);
  set(0x24, 0x7'0007);
  set(0x28, pair.sq, 8);
  set(0x30, pair.cq, 8);
  set(0x14, cc);
  await_status(3, 1);
}

void NvmeHost::disable() {
  set(0x14, 0);
  await_status(15, 0);
}

void NvmeHost::create_pair(std::uint16_t id, std::uint32_t size, std::uint32_t vector) {
  const Pair& pair = new_pair(id, size);
  const std::uint32_t d10 = (size - 1) << 16U | id;
  EXPECT_EQ(admin({.opcode = 5, .d10 = d10, .d11 = vector << 16U | 3U, .prp1 = pair.cq}).status, 0);
  EXPECT_EQ(admin({.opcode = 1, .d10 = d10, .d11 = id * 65536U + 1, .prp1 = pair.sq}).status, 0);
}

std::uint64_t NvmeHost::new_pages(std::uint64_t bytes) {
  bytes = (bytes + page_size_ - 1) / page_size_ * page_size_;
  if (next_page_ < memory_for_queues + bytes) next_page_ = memory_bytes;
  next_page_ = (next_page_ - bytes) / page_size_ * page_size_;
  return next_page_;
}

unsigned NvmeHost::submit(std::uint16_t queue, const Sqe& command) {
  Pair& pair = pairs_.at(queue);
  const auto le = little_endian;
  memory.replace(pair.sq + 64 * pair.tail, 64,
                 le(command.opcode, 1) + le(command.flags, 1) + le(++ids_, 2) +
                     le(command.nsid, 20) + le(command.prp1, 8) + le(command.prp2, 8) +
                     le(command.d10 | std::uint64_t{command.d11} << 32U, 8) + le(command.d12, 4) +
                     le(command.d13, 4) + le(command.d14, 8));
  pair.tail = (pair.tail + 1) % pair.size;
  set(0x1000 + 8 * queue, pair.tail);
  return ids_;
}

unsigned NvmeHost::submit(std::uint16_t queue, Sqe command, const std::string& data) {
  std::vector<Stretch> pages;
  for (std::size_t done = 0; done < data.size(); done += pages.back().bytes) {
    const std::uint32_t offset = done == 0 ? data_offset : 0;
    pages.push_back(
        {new_pages(1) + offset, std::min<std::size_t>(data.size() - done, page_size_ - offset)});
    memory.replace(pages.back().address, pages.back().bytes, data, done, pages.back().bytes);
  }
  if (!pages.empty()) command.prp1 = pages[0].address;
  if (pages.size() > 1)
    command.prp2 = pages.size() == 2 ? pages[1].address : new_pages(1) + list_offset;
  std::uint64_t slot = command.prp2;
  for (std::size_t index = 1; pages.size() > 2 && index < pages.size(); ++index, slot += 8) {
    if ((slot + 8) % page_size_ == 0 && index + 1 < pages.size()) {
      const std::uint64_t next_list = new_pages(1);
      memory.replace(slot, 8, little_endian(next_list, 8));
      slot = next_list;
    }
    memory.replace(slot, 8, little_endian(pages[index].address, 8));
  }
  const unsigned id = submit(queue, command);
  buffers_[id] = pages;
  return id;
}

std::optional<Cqe> NvmeHost::poll(std::uint16_t queue, bool acknowledge_it) {
  Pair& pair = pairs_.at(queue);
  const auto at = [&, entry = pair.cq + 16 * pair.head](std::size_t offset) {
    return static_cast<unsigned>(field_at(memory, entry + offset, 2));
  };
  if ((at(14) % 2 == 1) != pair.phase) return {};
  Cqe completion{field_at(memory, pair.cq + 16 * pair.head, 8),
                 at(8),
                 at(10),
                 at(12),
                 at(14) >> 1U & 0x7ffU,
                 at(14) >= 0x8000};
  for (const Stretch& page : buffers_[completion.id])
    completion.data += memory.substr(page.address, page.bytes);
  buffers_.erase(completion.id);
  pair.head = (pair.head + 1) % pair.size;
  if (pair.head == 0) pair.phase = !pair.phase;
  if (acknowledge_it) acknowledge(queue);
  return completion;
}

void NvmeHost::acknowledge(std::uint16_t queue) { set(0x1004 + 8 * queue, pairs_.at(queue).head); }

Cqe NvmeHost::reap(std::uint16_t queue) {
  while (true) {
    if (const std::optional<Cqe> completion = poll(queue)) return *completion;
    wait(written_);
  }
}

Cqe NvmeHost::admin(const Sqe& command, const std::string& data) {
  const unsigned id = submit(0, command, data);
  Cqe completion = reap(0);
  EXPECT_EQ(completion.id, id);
  return completion;
}

Cqe NvmeHost::io(const Sqe& command, const std::string& data) {
  const unsigned id = submit(1, command, data);
  Cqe completion = reap(1);
  EXPECT_EQ(completion.id, id);
  return completion;
}

Cqe NvmeHost::identify(std::uint32_t cns, std::uint32_t nsid, std::uint32_t csi) {
  return admin({6, nsid, cns, csi << 24U}, std::string(4096, '?'));
}

Cqe NvmeHost::log(std::uint32_t page, std::uint32_t bytes, std::uint32_t group) {
  return admin({2, ~0U, (bytes / 4 - 1) << 16U | page, group << 16U}, std::string(bytes, '?'));
}

Cqe NvmeHost::read(std::uint32_t nsid, std::uint64_t lba, std::uint32_t blocks) {
  return io({2, nsid, lba, 0, blocks - 1}, std::string(blocks * block_bytes, '?'));
}

Cqe NvmeHost::write(std::uint32_t nsid, std::uint64_t lba, const std::string& data,
                    std::uint32_t d12, std::uint32_t d13) {
  const auto blocks = static_cast<std::uint32_t>(data.size() / block_bytes);
  return io({1, nsid, lba, 0, d12 | (blocks - 1), d13}, data);
}

}  // namespace ssdtlm::test
