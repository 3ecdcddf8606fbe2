#include "hw/nvme/pcie/function.hpp"

#include <sysc/kernel/sc_spawn.h>

#include <array>
#include <cstring>
#include <utility>

namespace ssdtlm::nvme {
namespace {

// The registers that are not those of every transport.
constexpr std::uint32_t intms_offset = 0x0c;
constexpr std::uint32_t intmc_offset = 0x10;
constexpr std::uint32_t aqa_offset = 0x24;
constexpr std::uint32_t asq_offset = 0x28;
constexpr std::uint32_t acq_offset = 0x30;
constexpr std::uint32_t doorbells_offset = 0x1000;
constexpr auto cc_offset = static_cast<std::uint32_t>(Property::cc);
constexpr auto csts_offset = static_cast<std::uint32_t>(Property::csts);

// Address space only. The platform's memory and bus run on these stacks.
constexpr int dma_stack_size = 1024 * 1024;

tlm::tlm_response_status check_access(const tlm::tlm_generic_payload& payload) {
  const unsigned length = payload.get_data_length();
  if (length != 4 && length != 8) return tlm::TLM_BURST_ERROR_RESPONSE;
  if (payload.get_address() >= PcieFunction::register_bytes || payload.get_address() % length != 0)
    return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  return payload.get_data_ptr() == nullptr ? tlm::TLM_GENERIC_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE;
}

}  // namespace

PcieFunction::PcieFunction(const sc_core::sc_module_name& name, Subsystem& subsystem,
                           const Profile& profile)
    : sc_module(name),
      interrupts("interrupts", profile.interrupt_vectors),
      profile_(profile),
      controller_(subsystem, *this, profile),
      vectors_(profile.interrupt_vectors) {
  registers.register_b_transport(this, &PcieFunction::access);
  registers.register_transport_dbg(this, &PcieFunction::peek);
  for (std::uint32_t offset = aqa_offset; offset < acq_offset + 8; offset += 4)
    admin_registers_[offset] = 0;
  sc_core::sc_spawn_options thread;
  thread.set_stack_size(dma_stack_size);
  sc_core::sc_spawn([this] { fetch_commands(); }, "fetch_commands", &thread);
  sc_core::sc_spawn([this] { post_completions(); }, "post_completions", &thread);
  sc_core::sc_spawn_options method;
  method.spawn_method();
  method.set_sensitivity(&interrupts_changed_);
  sc_core::sc_spawn([this] { drive_interrupts(); }, "drive_interrupts", &method);
}

void PcieFunction::access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  payload.set_response_status(check_access(payload));
  if (payload.get_streaming_width() < payload.get_data_length())
    payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
  if (payload.get_byte_enable_ptr() != nullptr)
    payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  if (!payload.is_response_ok()) return;
  // A doorbell must ring at its own time, so an initiator that runs ahead has to wait.
  if (delay != sc_core::SC_ZERO_TIME) sc_core::wait(std::exchange(delay, sc_core::SC_ZERO_TIME));
  if (payload.is_read()) read_registers(payload);
  for (unsigned at = 0; payload.is_write() && at < payload.get_data_length(); at += 4) {
    std::uint32_t value = 0;
    std::memcpy(&value, payload.get_data_ptr() + at, sizeof value);
    write_register(static_cast<std::uint32_t>(payload.get_address() + at), value);
  }
}

unsigned PcieFunction::peek(tlm::tlm_generic_payload& payload) {
  if (!payload.is_read() || check_access(payload) != tlm::TLM_OK_RESPONSE) return 0;
  read_registers(payload);
  return payload.get_data_length();
}

void PcieFunction::read_registers(tlm::tlm_generic_payload& payload) const {
  const auto offset = static_cast<std::uint32_t>(payload.get_address());
  const std::array values{read_register(offset), read_register(offset + 4)};
  std::memcpy(payload.get_data_ptr(), values.data(), payload.get_data_length());
}

std::uint32_t PcieFunction::read_register(std::uint32_t offset) const {
  if (offset == intms_offset || offset == intmc_offset) return interrupt_mask_;
  if (admin_registers_.contains(offset)) return admin_registers_.at(offset);
  if (offset == 4) return bits(*controller_.property(0), 32, 32);
  const auto value = static_cast<std::uint32_t>(controller_.property(offset).value_or(0));
  // A reset is not over while a DMA from before it can still reach the host's memory.
  const bool disabled = bits(*controller_.property(cc_offset), 0) == 0;
  return offset == csts_offset && disabled && (fetching_ || posting_) ? value | 1U : value;
}

void PcieFunction::write_register(std::uint32_t offset, std::uint32_t value) {
  if (offset >= doorbells_offset) {
    if (!controller_.ready()) return;
    if (const auto error = queues_.ring((offset - doorbells_offset) / 4, bits(value, 0, 16)))
      controller_.report(*error);
    may_fetch_.notify(sc_core::SC_ZERO_TIME);
    may_post_.notify(sc_core::SC_ZERO_TIME);
  } else if (offset == intms_offset) {
    interrupt_mask_ |= bits(value, 0, profile_.interrupt_vectors);
  } else if (offset == intmc_offset) {
    interrupt_mask_ &= ~value;
  } else if (offset == cc_offset) {
    configure(value);
  } else if (offset == aqa_offset) {
    admin_registers_[offset] = value & 0x0fff'0fffU;
  } else if (admin_registers_.contains(offset)) {
    admin_registers_[offset] = offset % 8 == 0 ? value & ~0xfffU : value;
  }
  interrupts_changed_.notify(sc_core::SC_ZERO_TIME);
}

void PcieFunction::configure(std::uint32_t cc) {
  const bool enables = bits(cc, 0) > bits(*controller_.property(cc_offset), 0);
  controller_.set_property(cc_offset, cc);
  if (!enables) return;
  const auto base = [&](std::uint32_t offset) {
    return std::uint64_t{admin_registers_[offset + 4]} << 32U | admin_registers_[offset];
  };
  const std::uint32_t sq_size = bits(admin_registers_[aqa_offset], 0, 12) + 1;
  const std::uint32_t cq_size = bits(admin_registers_[aqa_offset], 16, 12) + 1;
  if (sq_size < 2 || cq_size < 2) {
    fail();
  } else {
    queues_.create_admin_pair(base(asq_offset), sq_size, base(acq_offset), cq_size);
  }
}

void PcieFunction::fail() {
  controller_.fail();
  queues_.delete_all();
  in_controller_.clear();
  interrupts_changed_.notify(sc_core::SC_ZERO_TIME);
}

void PcieFunction::reset() {
  queues_.delete_all();
  in_controller_.clear();
  interrupt_mask_ = 0;
}

Status PcieFunction::manage_queue(const Command& command) {
  const Status status = queues_.manage(command, controller_, profile_);
  std::erase_if(in_controller_, [](const auto& entry) { return entry.second.queue->deleted; });
  interrupts_changed_.notify(sc_core::SC_ZERO_TIME);
  return status;
}

void PcieFunction::fetch_commands() {
  while (true) {
    while ((fetching_ = queues_.next_to_fetch())) fetch(fetching_);
    sc_core::wait(may_fetch_);
  }
}

void PcieFunction::fetch(const std::shared_ptr<SubmissionQueue>& queue) {
  Exchange exchange{queue};
  const Command& command = exchange.command;
  const std::array entry{Region{queue->base + queue->head * sizeof(Command), sizeof(Command)}};
  const bool fetched =
      fetcher_.read(entry, std::as_writable_bytes(std::span(&exchange.command, 1)));
  if (queue->deleted) return;
  if (!fetched) return fail();
  queue->head = (queue->head + 1) % queue->size;
  ++queue->outstanding;

  const std::uint32_t bytes = controller_.data_bytes(queue->id, command);
  const bool uses_sgl = bits(command.flags, 6, 2) != 0;
  Status status = uses_sgl ? Status::invalid_field
                           : fetcher_.follow_prps(command, bytes, memory_page_size(controller_),
                                                  exchange.regions);
  std::vector<std::byte> data(command.sends_data() ? bytes : 0);
  if (status == Status::success && !data.empty() && !fetcher_.read(exchange.regions, data))
    status = Status::data_transfer_error;
  if (queue->deleted) return;

  const Command taken = command;
  const std::uint64_t tag = tags_++;
  in_controller_.emplace(tag, std::move(exchange));
  if (status == Status::success) {
    controller_.submit(queue->id, taken, data, tag);
  } else {
    complete(tag, controller_.refuse(queue->id, taken, status), {});
  }
}

void PcieFunction::complete(std::uint64_t tag, const Completion& completion,
                            std::span<const std::byte> data) {
  Exchange exchange = std::move(in_controller_.extract(tag).mapped());
  exchange.completion = completion;
  exchange.turn = commands_ended_++;
  exchange.data.assign(data.begin(), data.end());
  CompletionQueue& queue = *exchange.queue->completions;
  queue.waiting.push_back(std::move(exchange));
  may_post_.notify(sc_core::SC_ZERO_TIME);
}

void PcieFunction::post_completions() {
  while (true) {
    while ((posting_ = queues_.next_to_post())) post(*posting_);
    sc_core::wait(may_post_);
  }
}

void PcieFunction::post(CompletionQueue& queue) {
  Exchange exchange = std::move(queue.waiting.front());
  queue.waiting.pop_front();
  SubmissionQueue& source = *exchange.queue;
  const bool moved = exchange.data.empty() || poster_.write(exchange.regions, exchange.data);
  if (source.deleted) return;
  Completion& completion = exchange.completion;
  if (!moved)
    completion = controller_.refuse(source.id, exchange.command, Status::data_transfer_error);
  completion.sq_head = static_cast<std::uint16_t>(source.head);
  completion.status_field |= queue.phase ? 1U : 0U;
  const std::array entry{Region{queue.base + queue.tail * sizeof(Completion), sizeof(Completion)}};
  // A host that polls can see the entry, and acknowledge it, before the write has returned.
  queue.tail = (queue.tail + 1) % queue.size;
  if (queue.tail == 0) queue.phase = !queue.phase;
  queue.last_unwritten = true;
  const bool posted = poster_.write(entry, std::as_writable_bytes(std::span(&completion, 1)));
  queue.last_unwritten = false;
  if (!posted && !queue.deleted) fail();
  --source.outstanding;
  may_fetch_.notify(sc_core::SC_ZERO_TIME);
  interrupts_changed_.notify(sc_core::SC_ZERO_TIME);
}

void PcieFunction::drive_interrupts() {
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  for (std::uint16_t number = 0; number < profile_.interrupt_vectors; ++number) {
    Vector& vector = vectors_[number];
    const std::uint32_t completions = queues_.unacknowledged(number);
    if (completions == 0) {
      vector = {};
    } else if (!vector.raised) {
      const Controller::Coalescing coalescing = controller_.coalescing(number);
      vector.gathering_since = vector.gathering_since.value_or(now);
      const sc_core::sc_time due = *vector.gathering_since + to_sc(coalescing.longest_wait);
      vector.raised = completions >= coalescing.completions || due <= now ||
                      (number == 0 && queues_.admin_unacknowledged());
      if (!vector.raised) interrupts_changed_.notify(due - now);
    }
    interrupts[number].write(vector.raised && bits(interrupt_mask_, number) == 0);
  }
}

}  // namespace ssdtlm::nvme
