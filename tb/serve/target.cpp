#include "tb/serve/target.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "hw/base/util/text.hpp"
#include "hw/nvme/controller.hpp"
#include "tb/serve/discovery.hpp"
#include "tb/serve/limits.hpp"
#include "tb/serve/queue.hpp"

namespace ssdtlm::nvme::tcp {
namespace {

constexpr std::uint8_t fabrics_opcode = 0x7f;
enum class FabricsType : std::uint8_t { property_set = 0, connect = 1, property_get = 4 };

constexpr auto connect_incompatible_format = static_cast<Status>(0x180);
constexpr auto connect_invalid_parameters = static_cast<Status>(0x182);

/// SGLS: any alignment, a length beyond the data, an offset for an address, and transport blocks.
constexpr std::uint32_t sgl_support = 1U | 1U << 18U | 1U << 20U | 1U << 21U;
constexpr std::uint16_t last_controller_id = 0xffef;

struct ConnectData {
  std::array<std::byte, 16> host_id;
  std::uint16_t controller_id;
  std::array<std::byte, 238> reserved;
  std::array<char, 256> subsystem_nqn;
  std::array<char, 256> host_nqn;
  std::array<std::byte, 256> more_reserved;
};
static_assert(sizeof(ConnectData) == 1024);

std::string nqn_in(const std::array<char, 256>& field) {
  return {field.begin(), std::ranges::find(field, '\0')};
}

bool is_fabrics(const Command& command, FabricsType type) {
  return command.opcode == fabrics_opcode && static_cast<FabricsType>(command.nsid) == type;
}

}  // namespace

/// A controller, with the connections of its host.
class Target::Association final : public Transport {
 public:
  Association(Subsystem& subsystem, Profile own, const ConnectData& given)
      : profile(std::move(own)), host(given), controller(subsystem, *this, profile) {}

  void complete(std::uint64_t tag, const Completion& completion, Bytes data) override;
  void reset() override { was_reset = true; }

  Profile profile;
  ConnectData host;
  std::array<Session*, most_io_queues + 1> queues{};
  Time last_heard{};
  bool was_reset = false;
  Controller controller;
};

/// One connection.
class Target::Session final : public CommandHandler {
 public:
  Session(Target& target, std::shared_ptr<Stream> own)
      : stream(std::move(own)), queue(*stream, *this), target_(target) {}

  void serve() {
    try {
      queue.receive(target_.now_);
    } catch (const ProtocolError& error) {
      return end(error.what());
    }
    if (stream->dropped) stream->closed = true;
    if (!stream->closed) watch(target_.now_);
  }

  /// Leaves its controller, and takes that with it if it is the admin queue.
  void leave() {
    if (association_ == nullptr) return;
    Association& left = *std::exchange(association_, nullptr);
    left.queues[number_] = nullptr;
    if (number_ != 0) return left.controller.close_queue(number_);
    close_io_queues(left);
    target_.associations_.erase(std::uint16_t{left.profile.controller_id});
  }

  std::shared_ptr<Stream> stream;
  Queue queue;

 private:
  static void close_io_queues(Association& association) {
    for (Session* session : std::span(association.queues).subspan(1)) {
      if (session == nullptr) continue;
      session->stream->closed = true;
      session->leave();
    }
  }

  void end(const std::string& why) {
    stream->closed = true;
    target_.report_(stream->peer, why);
  }

  void watch(Time now) {
    if (!opened_at_) opened_at_ = now;
    if (stream->output.empty() || std::exchange(sent_, stream->sent) != stream->sent ||
        !std::exchange(had_output_, true)) {
      sent_at_ = now;
      had_output_ = !stream->output.empty();
    }
    const Time patience = target_.peer_timeout_;
    const auto stalled = [&](const char* what) {
      end(fmt::format("it has not {} in {}", what, readable_time(patience)));
    };
    if (now - sent_at_ > patience) return stalled("read anything");
    if (now - queue.waiting_since().value_or(now) > patience) return stalled("sent what it began");
    if (association_ == nullptr && now - *opened_at_ > patience) return stalled("connected");
    if (association_ == nullptr || number_ != 0) return;
    const std::chrono::milliseconds keep_alive(association_->controller.keep_alive_ms());
    const auto granularity = std::chrono::milliseconds(100) * Fabric{}.keep_alive_granularity;
    if (keep_alive.count() != 0 && now - association_->last_heard > keep_alive + granularity)
      end("its keep-alive timer has run out");
  }

  [[nodiscard]] std::uint32_t data_bytes(const Command& command) const override {
    if (is_fabrics(command, FabricsType::connect)) return sizeof(ConnectData);
    if (command.opcode == fabrics_opcode || association_ == nullptr) return 0;
    return association_->controller.data_bytes(number_, command);
  }

  void execute(std::uint16_t slot, const Command& command, Bytes data) override {
    if (is_fabrics(command, FabricsType::connect))
      return connect(slot, command, load<ConnectData>(data));
    if (association_ == nullptr) return refuse(slot, command, Status::command_sequence_error);
    association_->last_heard = target_.now_;
    if (command.opcode == fabrics_opcode) return access_property(slot, command);
    if (association_->profile.nqn == discovery_nqn) return serve_discovery(slot, command);
    association_->controller.submit(number_, command, data, std::uint64_t{number_} << 16U | slot);
  }

  void refuse(std::uint16_t slot, const Command& command, Status status) override {
    if (association_ == nullptr) return answer(slot, status);
    queue.complete(slot, association_->controller.refuse(number_, command, status));
  }

  void answer(std::uint16_t slot, Status status, std::uint64_t result = 0, Bytes data = {}) {
    const unsigned do_not_retry = status == Status::success ? 0 : 0x8000;
    const auto field =
        static_cast<std::uint16_t>(static_cast<unsigned>(status) << 1U | do_not_retry);
    queue.complete(slot, {.result = result, .sq_id = number_, .status_field = field}, data);
  }

  void connect(std::uint16_t slot, const Command& command, const ConnectData& data) {
    // The result gives the offset of the parameter, and says whether that is in the data.
    constexpr std::uint64_t in_data = 1U << 16U;
    const auto invalid = [&](std::uint64_t at) { answer(slot, connect_invalid_parameters, at); };
    const auto number = static_cast<std::uint16_t>(command.cdw10 >> 16U);
    const std::uint32_t entries = bits(command.cdw11, 0, 16) + 1;
    const std::string nqn = nqn_in(data.subsystem_nqn);
    if (association_ != nullptr) return refuse(slot, command, Status::command_sequence_error);
    if (bits(command.cdw10, 0, 16) != 0) return answer(slot, connect_incompatible_format);
    if (entries < 2 || entries > most_queue_entries) return invalid(offsetof(Command, cdw11));
    if (nqn != target_.nqn_ && (nqn != discovery_nqn || number != 0))
      return invalid(in_data + offsetof(ConnectData, subsystem_nqn));
    const auto known = target_.associations_.find(data.controller_id);
    if (number == 0 ? data.controller_id != 0xffff
                    : known == target_.associations_.end() || known->second->profile.nqn != nqn) {
      return invalid(in_data + offsetof(ConnectData, controller_id));
    }
    Association& joined = number == 0 ? associate(nqn, command.cdw12, data) : *known->second;
    if (number != 0) {
      if (data.host_id != joined.host.host_id) return invalid(in_data);
      if (nqn_in(data.host_nqn) != nqn_in(joined.host.host_nqn))
        return invalid(in_data + offsetof(ConnectData, host_nqn));
      if (number > std::min(joined.controller.submission_queues(), most_io_queues))
        return invalid(offsetof(Command, cdw10) + 2);
      if (!joined.controller.ready() || joined.queues[number] != nullptr)
        return answer(slot, Status::command_sequence_error);
      joined.controller.open_queue(number);
    }
    association_ = &joined;
    number_ = number;
    joined.queues[number] = this;
    joined.last_heard = target_.now_;
    queue.set_entries(entries);
    answer(slot, Status::success, joined.profile.controller_id);
  }

  Association& associate(const std::string& nqn, std::uint32_t keep_alive_ms,
                         const ConnectData& host) {
    std::uint16_t& id = target_.last_id_;
    do {
      id = id % last_controller_id + 1;
    } while (target_.associations_.contains(id));
    Profile profile{
        .nqn = nqn,
        .controller_id = id,
        .io_queues = most_io_queues,
        .queue_entries = most_queue_entries,
        .max_transfer = most_transfer_bytes,
        .fabric = Fabric{.keep_alive_ms = keep_alive_ms,
                         .sgl_support = sgl_support,
                         .command_capsule_bytes = sizeof(Command) + most_capsule_bytes}};
    return *(target_.associations_[id] =
                 std::make_unique<Association>(target_.subsystem_, std::move(profile), host));
  }

  void access_property(std::uint16_t slot, const Command& command) {
    const bool sets = is_fabrics(command, FabricsType::property_set);
    if (number_ != 0 || (!sets && !is_fabrics(command, FabricsType::property_get)))
      return refuse(slot, command, Status::invalid_opcode);
    Controller& controller = association_->controller;
    const std::uint32_t offset = command.cdw11;
    const std::optional<std::uint64_t> value = controller.property(offset);
    const unsigned width = static_cast<Property>(offset) == Property::cap ? 1 : 0;
    if (!value || bits(command.cdw10, 0, 3) != width ||
        (sets && !controller.set_property(offset, command.cdw12))) {
      return refuse(slot, command, Status::invalid_field);
    }
    answer(slot, Status::success, sets ? 0 : *value);
    if (!std::exchange(association_->was_reset, false)) return;
    queue.forget_commands();
    close_io_queues(*association_);
  }

  void serve_discovery(std::uint16_t slot, const Command& command) {
    const auto opcode = static_cast<AdminOpcode>(command.opcode);
    if (opcode == AdminOpcode::keep_alive) return answer(slot, Status::success);
    if (opcode != AdminOpcode::identify && opcode != AdminOpcode::get_log_page)
      return refuse(slot, command, Status::invalid_opcode);
    const auto data =
        discover(command, data_bytes(command), association_->profile, target_.nqn_, *stream);
    if (!data) return refuse(slot, command, Status::invalid_field);
    answer(slot, Status::success, 0, *data);
  }

  Target& target_;
  Association* association_ = nullptr;  ///< Null before Connect.
  std::uint16_t number_ = 0;            ///< Of its queue.
  std::optional<Time> opened_at_;
  std::uint64_t sent_ = 0;
  Time sent_at_{};  ///< When its output last moved, or was new.
  bool had_output_ = false;
};

void Target::Association::complete(std::uint64_t tag, const Completion& completion, Bytes data) {
  queues[tag >> 16U]->queue.complete(static_cast<std::uint16_t>(tag), completion, data);
}

Target::Target(Subsystem& subsystem, std::string nqn, Time peer_timeout, Report report)
    : subsystem_(subsystem),
      nqn_(std::move(nqn)),
      peer_timeout_(peer_timeout),
      report_(std::move(report)) {}

Target::~Target() = default;

void Target::add(std::shared_ptr<Stream> stream) {
  sessions_.emplace_back(*this, std::move(stream));
}

void Target::serve(Time now) {
  now_ = now;
  for (Session& session : sessions_) {
    if (!session.stream->closed) session.serve();
    if (session.stream->closed) session.leave();
  }
  remove_closed();
}

void Target::close_all() {
  for (Session& session : sessions_) {
    session.stream->closed = true;
    session.leave();
  }
  remove_closed();
}

void Target::remove_closed() {
  sessions_.remove_if([](const Session& session) { return session.stream->closed; });
}

}  // namespace ssdtlm::nvme::tcp
