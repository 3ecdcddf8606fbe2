#pragma once

// Models of hardware as a user would write them, with the promised names alone.

#include <algorithm>
#include <array>
#include <deque>

#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_target_socket.h>

#include "tb/public/hw.hpp"

namespace ssdtlm::test {

inline constexpr Time one_microsecond{1'000'000};

/// A read takes 20 us and 1 us for each page below it. All else takes 300 us.
class SlopedDie : public NandDie {
 public:
  using NandDie::NandDie;

 protected:
  void operate(Tenure& tenure, sc_core::sc_time& delay) override {
    const OnfiStep& step = tenure.steps.back();
    const unsigned us = step.command == OnfiCommand::read ? 20 + step.op->address.page : 300;
    delay += to_sc(one_microsecond * us);
  }
};

/// One operation at a time on the whole channel. It sets no timer: it asks for each tenure ahead.
class SerialController : public FlashController {
 public:
  SerialController(const sc_core::sc_module_name& name, HardwareContext& context,
                   std::uint32_t channel)
      : FlashController(name, context, channel),
        context_(context),
        next_(context.event_queue, [this] { begin(); }) {}

 protected:
  void accept(FlashOp& op, Time /*arrival*/) override {
    queue_.push_back(&op);
    if (queue_.size() == 1) next_.fire_at(std::max(free_at_, context_.event_queue.now()));
  }

  void granted(TenurePayload& tenure, Time released, Time ready) override {
    FlashOp& op = *queue_.front();
    if (tenure.steps.back().command == OnfiCommand::read) return send(OnfiCommand::data_out, ready);
    if (tenure.steps.back().command == OnfiCommand::copy_back_read)
      return send(OnfiCommand::data_out, ready);
    if (op.command == FlashCommand::copy_back &&
        tenure.steps.back().command == OnfiCommand::data_out)
      return send(OnfiCommand::copy_back_program, ready);
    queue_.pop_front();
    free_at_ = ready;
    if (!queue_.empty()) next_.fire_at(free_at_);
    finish(op, released, ready);
  }

  virtual void finish(FlashOp& op, Time /*released*/, Time ready) { respond(op, ready); }
  virtual std::uint32_t bytes_of_page() const { return context_.geometry.page_size; }

 private:
  void begin() {
    constexpr std::array first{OnfiCommand::read, OnfiCommand::program, OnfiCommand::erase,
                               OnfiCommand::copy_back_read};
    const FlashOp& op = *queue_.front();
    send(first[raw(op.command)], std::max(op.breakdown.clock(), context_.event_queue.now()));
  }

  void send(OnfiCommand command, Time at) {
    FlashOp& op = *queue_.front();
    const bool moves = command == OnfiCommand::program || command == OnfiCommand::data_out;
    tenure_.die = context_.geometry.die_on_channel(op.address.plane);
    tenure_.steps = {{.command = command, .op = &op, .bytes = moves ? bytes_of_page() : 0}};
    request_bus(tenure_, at);
  }

  HardwareContext& context_;
  std::deque<FlashOp*> queue_;
  TenurePayload tenure_;
  Time free_at_{};
  Timer next_;
};

/// Holds each request for 3 us, in a process of its own, and each response for 2 us by annotation.
class HoldingInterconnect : public Interconnect {
 public:
  SC_HAS_PROCESS(HoldingInterconnect);
  HoldingInterconnect(const sc_core::sc_module_name& name, HardwareContext& context)
      : Interconnect(name, context) {
    SC_METHOD(pass_on);
    sensitive << held_.get_event();
    dont_initialize();
  }

 protected:
  void carry_request(FlashPayload& op, sc_core::sc_time delay) override {
    held_.notify(op, delay + to_sc(3 * one_microsecond));
  }
  void carry_response(FlashPayload& op, sc_core::sc_time delay) override {
    send_to_cores(op, delay + to_sc(2 * one_microsecond));
  }

 private:
  void pass_on() {
    while (FlashPayload* op = held_.get_next_transaction())
      send_to_channel(*op, sc_core::SC_ZERO_TIME);
  }

  tlm_utils::peq_with_get<FlashPayload> held_{"held"};
};

/// A loosely timed memory that knows nothing of ssdtlm: 1 us for each burst of up to 1 KiB. Its
/// refresh never ends.
class BlockingMemory : public MemoryModel {
 public:
  SC_HAS_PROCESS(BlockingMemory);
  BlockingMemory(const sc_core::sc_module_name& name, HardwareContext& context,
                 const MemorySite& site)
      : MemoryModel(name),
        last_lookup_(context.statistics.counter(site.name + ".last_lookup", "Its address.")) {
    socket_.register_b_transport(this, &BlockingMemory::serve);
    SC_METHOD(refresh);
  }

  void connect(tlm::tlm_initiator_socket<>& port) override { port.bind(socket_); }
  [[nodiscard]] MemoryTraits traits() const override { return {.largest_burst = 1024}; }

 private:
  void serve(tlm::tlm_generic_payload& burst, sc_core::sc_time& delay) {
    if (burst.get_data_length() == 32) last_lookup_ = burst.get_address();
    wait(delay + to_sc(one_microsecond));
    delay = sc_core::SC_ZERO_TIME;
    burst.set_response_status(tlm::TLM_OK_RESPONSE);
  }
  void refresh() { next_trigger(to_sc(1000 * one_microsecond)); }

  tlm_utils::simple_target_socket<BlockingMemory> socket_{"socket"};
  std::uint64_t& last_lookup_;
};

}  // namespace ssdtlm::test
