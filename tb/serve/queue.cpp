#include "tb/serve/queue.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "tb/serve/limits.hpp"

namespace ssdtlm::nvme::tcp {
namespace {

constexpr auto sgl_offset_invalid = static_cast<Status>(0x016);
constexpr auto transient_transport_error = static_cast<Status>(0x022);

/// The SGL descriptors of this transport, by their last byte.
constexpr unsigned sgl_in_capsule = 0x01;
constexpr unsigned sgl_in_data_pdus = 0x5a;

[[noreturn]] void out_of_sequence(const std::string& what) {
  throw ProtocolError(FatalError::sequence_error, 0, what);
}

/// Whether the command's SGL has room for the bytes that it moves.
Status check_sgl(const Command& command, std::uint32_t bytes, Bytes capsule) {
  const unsigned type = bits(command.prp2, 56, 8);
  if (bits(command.flags, 6, 2) == 0) return Status::invalid_field;  // It has PRPs.
  if (type != sgl_in_data_pdus && (type != sgl_in_capsule || !command.sends_data()))
    return Status::sgl_descriptor_type_invalid;
  if (bits(command.prp2, 0, 32) < bytes) return Status::data_sgl_length_invalid;
  if (type == sgl_in_data_pdus) return Status::success;
  if (command.prp1 > capsule.size()) return sgl_offset_invalid;
  return bytes > capsule.size() - command.prp1 ? Status::data_sgl_length_invalid : Status::success;
}

}  // namespace

void Queue::receive(Time now) {
  Bytes rest = stream_.input;
  try {
    while (!rest.empty() && !stream_.closed && stream_.output.size() <= most_unsent_bytes) {
      if (!pdu_begun_) pdu_begun_ = now;
      const std::optional<Pdu> pdu = framing_.value_or(Framing{}).read(rest);
      if (!pdu) break;
      take(*pdu, now);
      rest = rest.subspan(pdu->header.bytes);
      pdu_begun_.reset();
    }
  } catch (const ProtocolError& error) {
    // It quotes the header at fault. The host's own termination gets no answer.
    const auto header = load<PduHeader>(rest);
    const auto quoted = std::clamp<std::size_t>(header.header_bytes, sizeof header, 128);
    if (header.type != PduType::h2c_termination) {
      Framing{}.write(stream_.output, PduType::c2h_termination, bytes_of(error.termination),
                      rest.first(std::min(quoted, rest.size())));
    }
    throw;
  }
  stream_.input.erase(stream_.input.begin(), stream_.input.end() - std::ssize(rest));
}

void Queue::take(const Pdu& pdu, Time now) {
  const PduType type = pdu.header.type;
  if (type == PduType::h2c_termination) {
    out_of_sequence(fmt::format("the host reports the fatal error {}",
                                static_cast<int>(load<Termination>(pdu.fields).status)));
  }
  if ((type == PduType::ic_request) == framing_.has_value())
    out_of_sequence("the first PDU must be ICReq, and no other");
  if (type == PduType::ic_request) return initialize(load<Initialization>(pdu.fields));
  if (type == PduType::command) return take_command(pdu, now);
  take_data(pdu);
}

void Queue::initialize(const Initialization& request) {
  if (request.version != 0) {
    throw ProtocolError(FatalError::unsupported_parameter, sizeof(PduHeader),
                        fmt::format("the PDU format version {} is not known", request.version));
  }
  if (request.alignment > 31) {
    throw ProtocolError(FatalError::invalid_header_field,
                        sizeof(PduHeader) + offsetof(Initialization, alignment),
                        "ICReq has a wrong HPDA");
  }
  const std::uint8_t digests = request.digests & (header_digest | data_digest);
  framing_ = Framing{digests, 4U * (request.alignment + 1U)};
  framing_->write(stream_.output, PduType::ic_response,
                  bytes_of(Initialization{.digests = digests, .limit = most_transfer_bytes}));
}

void Queue::take_command(const Pdu& pdu, Time now) {
  if (slots_.size() - free_.size() >= entries_)
    out_of_sequence(fmt::format("a queue of {} entries has been sent more", entries_));
  if (free_.empty()) {
    free_.push_back(static_cast<std::uint16_t>(slots_.size()));
    slots_.emplace_back();
  }
  const std::uint16_t number = free_.back();
  free_.pop_back();
  ++commands_;
  const auto command = load<Command>(pdu.fields);
  const std::uint32_t bytes = handler_.data_bytes(command);
  Slot& slot = slots_[number] = {Slot::State::executing, command, bytes};

  const Status status = bytes == 0 ? Status::success : check_sgl(command, bytes, pdu.data);
  if (status != Status::success) return handler_.refuse(number, command, status);
  if (bytes == 0 || !command.sends_data()) return hand_over(number, {}, pdu.data_intact);
  if (bits(command.prp2, 56, 8) == sgl_in_capsule)
    return hand_over(number, pdu.data.subspan(command.prp1, bytes), pdu.data_intact);
  slot.state = Slot::State::gathering;
  slot.asked_at = now;
  ++gathering_;
  framing_->write(stream_.output, PduType::r2t, bytes_of(DataRange{command.id, number, 0, bytes}));
}

void Queue::take_data(const Pdu& pdu) {
  const auto range = load<DataRange>(pdu.fields);
  const auto wrong = [](std::size_t field, const char* what) {
    return ProtocolError(FatalError::invalid_header_field, sizeof(PduHeader) + field, what);
  };
  if (range.transfer_tag >= slots_.size() ||
      slots_[range.transfer_tag].state != Slot::State::gathering) {
    throw wrong(offsetof(DataRange, transfer_tag), "data has come that no R2T asked for");
  }
  Slot& slot = slots_[range.transfer_tag];
  if (range.command_id != slot.command.id)
    throw wrong(offsetof(DataRange, command_id), "data names another command than its R2T");
  if (range.length == 0 || range.length != pdu.data.size())
    throw wrong(offsetof(DataRange, length), "a PDU has a wrong DATAL");
  if (range.offset != slot.gathered.size() || range.length > slot.wanted - range.offset)
    throw ProtocolError(FatalError::data_out_of_range, 0, "data is out of order, or too long");

  slot.gathered.insert(slot.gathered.end(), pdu.data.begin(), pdu.data.end());
  slot.intact &= pdu.data_intact;
  if (slot.gathered.size() < slot.wanted) return;
  slot.state = Slot::State::executing;
  --gathering_;
  hand_over(range.transfer_tag, std::exchange(slot.gathered, {}), slot.intact);
}

void Queue::hand_over(std::uint16_t slot, Bytes data, bool intact) {
  const Command command = slots_[slot].command;
  if (!intact) return handler_.refuse(slot, command, transient_transport_error);
  handler_.execute(slot, command, data);
}

void Queue::complete(std::uint16_t slot, Completion completion, Bytes data) {
  completion.id = slots_[slot].command.id;
  completion.sq_head = static_cast<std::uint16_t>(commands_ % entries_);
  if (!data.empty()) {
    const DataRange range{completion.id, 0, 0, static_cast<std::uint32_t>(data.size())};
    framing_->write(stream_.output, PduType::c2h_data, bytes_of(range), data);
  }
  framing_->write(stream_.output, PduType::response, bytes_of(completion));
  release(slot);
}

void Queue::release(std::uint16_t slot) {
  slots_[slot].state = Slot::State::free;
  free_.push_back(slot);
}

void Queue::forget_commands() {
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (slots_[slot].state == Slot::State::executing) release(static_cast<std::uint16_t>(slot));
  }
}

std::optional<Time> Queue::waiting_since() const {
  std::optional<Time> since = pdu_begun_;
  if (gathering_ == 0) return since;
  for (const Slot& slot : slots_) {
    if (slot.state == Slot::State::gathering)
      since = std::min(since.value_or(slot.asked_at), slot.asked_at);
  }
  return since;
}

}  // namespace ssdtlm::nvme::tcp
