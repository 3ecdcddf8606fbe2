#include "hw/nvme/controller.hpp"

#include <chrono>
#include <utility>
#include <vector>

#include "hw/nvme/async_events.hpp"
#include "hw/nvme/command_table.hpp"
#include "hw/nvme/fdp.hpp"
#include "hw/nvme/features.hpp"
#include "hw/nvme/identify.hpp"
#include "hw/nvme/io_commands.hpp"
#include "hw/nvme/logs.hpp"

namespace ssdtlm::nvme {
namespace {

constexpr std::uint64_t ready_timeout = 60;     // In 500 ms.
constexpr std::uint64_t largest_page_size = 4;  // 4 KiB, doubled so often.

enum class Shutdown : std::uint8_t { none, under_way, complete };

std::uint64_t capabilities(const Profile& profile) {
  return (profile.queue_entries - 1) |       // MQES
         std::uint64_t{1} << 16U |           // CQR: queues are contiguous.
         ready_timeout << 24U |              // TO
         std::uint64_t{0b100'0001} << 37U |  // CSS: NVM, and I/O command sets.
         largest_page_size << 52U |          // MPSMAX
         std::uint64_t{1} << 59U;            // CRMS: it is ready with its media.
}

/// Of CSS, MPS and AMS.
bool is_supported_configuration(std::uint32_t cc) {
  const std::uint32_t sets = bits(cc, 4, 3);
  return (sets == 0 || sets == 6) && bits(cc, 7, 4) <= largest_page_size && bits(cc, 11, 3) == 0;
}

}  // namespace

struct Controller::Parts final : DrivePort::Owner {
  using Job = DrivePort::Job;

  Parts(SharedState& shared, Transport& carrier, Profile profile)
      : state{shared, std::move(profile)}, port(shared.port), transport(carrier) {
    state.reset();
  }

  [[nodiscard]] bool enabled() const { return bits(state.cc, 0) != 0; }

  /// CSTS.RDY follows CC.EN only when the drive has no forgotten command left, which could
  /// otherwise take effect after a new one.
  bool settle() {
    if (!port.has_orphans() && !fatal) rdy = enabled();
    return rdy;
  }

  void configure(std::uint32_t cc) {
    const std::uint32_t before = state.cc;
    constexpr std::uint32_t fixed_while_enabled = 0x3ff0;
    state.cc = cc & 0x00ff'fff1U;
    if (enabled() && bits(before, 0) != 0) {
      state.cc = (state.cc & ~fixed_while_enabled) | (before & fixed_while_enabled);
    } else if (enabled()) {
      forget_commands();  // The flush of a shutdown while it was disabled.
      shutdown = Shutdown::none;
      fatal = !is_supported_configuration(cc);
    } else if (bits(before, 0) != 0) {
      forget_commands();
      state.reset();
      shutdown = Shutdown::none;
      fatal = false;
      transport.reset();
    }
    settle();
    if (bits(state.cc, 14, 2) == 0 || shutdown != Shutdown::none) return;
    shutdown = Shutdown::under_way;
    parts.assign(1, {.op = HostOp::flush});
    // A flush covers only the writes that have completed before it.
    port.start({.owner = this, .drains = true}, parts);
  }

  void forget_commands() {
    port.disown(*this);
    events = {};
  }

  [[nodiscard]] std::uint64_t bytes_asked(std::uint16_t queue, const Command& command) const {
    return queue == 0 ? admin_bytes(command) : io_bytes(state.shared, command);
  }

  Completion conclude(std::uint16_t queue, const Command& command, Status status) {
    Completion completion{.sq_id = queue, .id = command.id};
    if (status == Status::success) return completion;
    constexpr unsigned more = 1U << 14U;
    constexpr unsigned do_not_retry = 1U << 15U;
    const bool may_pass = status == Status::abort_requested ||
                          status == Status::data_transfer_error ||
                          status == Status::aborted_by_power_loss;
    completion.status_field =
        static_cast<unsigned>(status) << 1U | more | (may_pass ? 0 : do_not_retry);
    if (status == Status::unrecovered_read_error) ++state.shared.media_errors;
    log_error(state.shared, completion, &command);
    return completion;
  }

  void answer(const Job& job, Reply reply) {
    Completion completion = conclude(job.queue, job.command, reply.status);
    completion.result = reply.result;
    const bool returns_data = reply.status == Status::success && !job.command.sends_data();
    reply.data.bytes.resize(returns_data ? bytes_asked(job.queue, job.command) : 0);
    transport.complete(*job.tag, completion, reply.data.bytes);
  }

  void ended(const Job& job, const HostCommand* last) override {
    if (!job.tag) {
      if (shutdown == Shutdown::under_way) shutdown = Shutdown::complete;
    } else if (job.status == Status::success && last != nullptr) {
      answer(job, end_io(state.shared, job.command, *last));
    } else {
      answer(job, {job.status});
    }
  }

  /// Empty if the command ends later.
  std::optional<Reply> begin(const Job& job, std::span<const std::byte> data) {
    const Command& command = job.command;
    if (!settle() || !enabled() || fatal) return Reply{Status::command_sequence_error};
    if (job.queue == 0 && !supports(state, static_cast<AdminOpcode>(command.opcode)))
      return Reply{Status::invalid_opcode};
    const std::uint64_t bytes = bytes_asked(job.queue, command);
    const bool fused = bits(command.flags, 0, 2) != 0;
    if (fused || bytes > state.profile.max_transfer) return Reply{Status::invalid_field};
    if (command.sends_data() && data.size() < bytes) return Reply{Status::data_sgl_length_invalid};
    data = data.first(command.sends_data() ? bytes : 0);
    if (job.queue == 0) return administer(job, data);
    if (shutdown != Shutdown::none) return Reply{Status::aborted_by_power_loss};
    parts.clear();
    Reply reply = begin_io(state, command, data, parts);
    if (reply.status != Status::success || parts.empty()) return reply;
    port.start(job, parts);
    return {};
  }

  std::optional<Reply> administer(const Job& job, std::span<const std::byte> data) {
    const Command& command = job.command;
    switch (static_cast<AdminOpcode>(command.opcode)) {
      case AdminOpcode::identify:
        return identify(state, command);
      case AdminOpcode::get_log_page:
        return read_log(command);
      case AdminOpcode::get_features:
        return get_feature(state, command);
      case AdminOpcode::set_features:
        return change_feature(command, data);
      case AdminOpcode::abort:
        return Reply{.result =
                         abort(bits(command.cdw10, 0, 16), bits(command.cdw10, 16, 16)) ? 0U : 1U};
      case AdminOpcode::async_event_request:
        if (events.add({command, *job.tag})) return {};
        return Reply{Status::async_event_limit_exceeded};
      case AdminOpcode::keep_alive:
        return Reply{};
      case AdminOpcode::directive_send:
        return send_directive(state, command);
      case AdminOpcode::directive_receive:
        return receive_directive(state, command);
      case AdminOpcode::delete_sq:
      case AdminOpcode::create_sq:
      case AdminOpcode::delete_cq:
      case AdminOpcode::create_cq:
        return manage_queue(job);
    }
    return Reply{Status::invalid_opcode};
  }

  Reply read_log(const Command& command) {
    Reply reply = get_log_page(state, command);
    const bool retain_event = bits(command.cdw10, 15) != 0;
    if (reply.status == Status::success && !retain_event)
      events.clear(static_cast<LogPage>(bits(command.cdw10, 0, 8)));
    return reply;
  }

  Reply change_feature(const Command& command, std::span<const std::byte> data) {
    const auto alarm = [&] {
      return state.features.temperature_alarm() && bits(state.features.events, 1) != 0;
    };
    const bool before = alarm();
    Reply reply = set_feature(state, command, data);
    if (alarm() && !before) events.raise({.type = 1, .information = 1, .log = LogPage::health});
    return reply;
  }

  bool abort(std::uint16_t queue, std::uint16_t id) {
    if (queue != 0) return port.abort(*this, queue, id);
    const std::optional<AsyncEvents::Request> request = events.withdraw(id);
    if (request)
      answer({.command = request->command, .tag = request->tag}, {Status::abort_requested});
    return request.has_value();
  }

  std::optional<Reply> manage_queue(const Job& job) {
    const Status status = transport.manage_queue(job.command);
    if (status != Status::success) return Reply{status};
    state.features.queues_fixed = true;
    if (static_cast<AdminOpcode>(job.command.opcode) != AdminOpcode::delete_sq) return Reply{};
    port.disown(*this, bits(job.command.cdw10, 0, 16));
    port.end_after_orphans(job);
    return {};
  }

  void report_events() {
    while (const std::optional<AsyncEvents::Report> report = events.take_report()) {
      answer({.command = report->request.command, .tag = report->request.tag},
             {.result = report->result});
    }
  }

  ControllerState state;
  DrivePort& port;
  Transport& transport;
  AsyncEvents events;
  std::vector<HostCommand> parts;  ///< Of the command at hand.
  bool rdy = false;
  bool fatal = false;
  Shutdown shutdown = Shutdown::none;
};

Controller::Controller(Subsystem& subsystem, Transport& transport, Profile profile)
    : parts_(std::make_unique<Parts>(subsystem.shared(), transport, std::move(profile))) {}

Controller::~Controller() { parts_->forget_commands(); }

std::optional<std::uint64_t> Controller::property(std::uint32_t offset) const {
  switch (static_cast<Property>(offset)) {
    case Property::cap:
      return capabilities(parts_->state.profile);
    case Property::vs:
      return version;
    case Property::cc:
      return parts_->state.cc;
    case Property::csts:
      return (parts_->settle() ? 1U : 0U) | (parts_->fatal ? 2U : 0U) |
             static_cast<unsigned>(parts_->shutdown) << 2U;
    case Property::crto:
      return ready_timeout;
  }
  return {};
}

bool Controller::set_property(std::uint32_t offset, std::uint64_t value) {
  if (static_cast<Property>(offset) != Property::cc) return false;
  parts_->configure(static_cast<std::uint32_t>(value));
  return true;
}

bool Controller::ready() const { return parts_->settle() && parts_->enabled() && !parts_->fatal; }

void Controller::fail() {
  parts_->fatal = true;
  parts_->forget_commands();
}

std::uint32_t Controller::data_bytes(std::uint16_t queue, const Command& command) const {
  const std::uint64_t bytes = parts_->bytes_asked(queue, command);
  return bytes > parts_->state.profile.max_transfer ? 0 : static_cast<std::uint32_t>(bytes);
}

void Controller::submit(std::uint16_t queue, const Command& command,
                        std::span<const std::byte> data, std::uint64_t tag) {
  const DrivePort::Job job{.owner = parts_.get(), .queue = queue, .command = command, .tag = tag};
  if (std::optional<Reply> reply = parts_->begin(job, data)) parts_->answer(job, std::move(*reply));
  parts_->report_events();
}

Completion Controller::refuse(std::uint16_t queue, const Command& command, Status status) {
  return parts_->conclude(queue, command, status);
}

void Controller::open_queue(std::uint16_t /*queue*/) { parts_->state.features.queues_fixed = true; }

void Controller::close_queue(std::uint16_t queue) {
  parts_->port.disown(*parts_, queue);
  if (queue == 0) parts_->events = {};
}

void Controller::report(ErrorEvent event) {
  log_error(parts_->state.shared, {.sq_id = 0xffff, .id = 0xffff}, nullptr);
  parts_->events.raise(
      {.type = 0, .information = static_cast<std::uint8_t>(event), .log = LogPage::errors});
  parts_->report_events();
}

std::uint16_t Controller::submission_queues() const {
  return bits(parts_->state.features.queues, 0, 16) + 1;
}

std::uint16_t Controller::completion_queues() const {
  return bits(parts_->state.features.queues, 16, 16) + 1;
}

std::uint32_t Controller::keep_alive_ms() const { return parts_->state.features.keep_alive_ms; }

Controller::Coalescing Controller::coalescing(std::uint16_t vector) const {
  const Features& features = parts_->state.features;
  if (bits(features.uncoalesced_vectors, vector) != 0) return {};
  return {bits(features.coalescing, 0, 8) + 1,
          std::chrono::microseconds(100) * bits(features.coalescing, 8, 8)};
}

}  // namespace ssdtlm::nvme
