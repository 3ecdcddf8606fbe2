#include "hw/nvme/drive_port.hpp"

#include <algorithm>
#include <utility>

#include "hw/base/util/errors.hpp"

namespace ssdtlm::nvme {

DrivePort::DrivePort(tlm::tlm_initiator_socket<>& socket, EventQueue& event_queue,
                     std::uint16_t drive_queues)
    : socket_(socket),
      event_queue_(event_queue),
      drive_queues_(drive_queues),
      resume_(event_queue, [this] { send_waiting(); }) {
  socket.bind(*this);
}

void DrivePort::start(const Job& job, std::vector<HostCommand>& parts) {
  if (idle()) busy_since_ = event_queue_.now();
  const auto handle = jobs_.insert(jobs_.end(), job);
  handle->parts_left = static_cast<std::uint32_t>(parts.size());
  for (HostCommand& command : parts) {
    Part& part = parts_.acquire();
    static_cast<HostCommand&>(part) = std::move(command);
    part.job = handle;
    part.queue = job.queue == 0 ? 0 : (job.queue - 1) % drive_queues_;
    describe(part);
    waiting_.push_back(&part);
  }
  send_waiting();
}

void DrivePort::describe(Part& part) const {
  const bool reads = part.op == HostOp::read;
  const bool moves_data = reads || (part.op == HostOp::write && !part.zeroes);
  const std::uint32_t length = (moves_data ? part.sectors : 1) * sector_size;
  part.set_command(reads ? tlm::TLM_READ_COMMAND : tlm::TLM_WRITE_COMMAND);
  if (!moves_data) part.set_command(tlm::TLM_IGNORE_COMMAND);
  part.set_address(part.sector * sector_size);
  part.set_data_ptr(unused_data_.all().data());
  part.set_data_length(length);
  part.set_streaming_width(length);
  part.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

void DrivePort::send_waiting() {
  while (!request_open_ && !waiting_.empty()) {
    Part& part = *waiting_.front();
    if (part.job->drains && part.job != jobs_.begin()) return;
    waiting_.pop_front();
    part.id = sent_++;
    part.job->begun = true;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    const tlm::tlm_sync_enum answer = socket_->nb_transport_fw(part, phase, delay);
    if (answer == tlm::TLM_COMPLETED)
      throw Fault("the drive did not take an NVMe command: " + part.get_response_string());
    request_open_ = answer == tlm::TLM_ACCEPTED;
  }
}

tlm::tlm_sync_enum DrivePort::nb_transport_bw(tlm::tlm_generic_payload& payload,
                                              tlm::tlm_phase& phase, sc_core::sc_time& /*delay*/) {
  if (phase == tlm::END_REQ) {
    request_open_ = false;
    resume_.fire_at(event_queue_.now());  // The backward path may not call forward.
    return tlm::TLM_ACCEPTED;
  }
  auto& part = static_cast<Part&>(payload);
  if (part.status != CommandStatus::success) part.job->status = static_cast<Status>(part.status);
  if (--part.job->parts_left == 0) end(part.job, &part);
  part.write_data = Data();
  part.read_data.clear();
  part.release();
  return tlm::TLM_COMPLETED;
}

void DrivePort::end(JobHandle job, const HostCommand* last) {
  const Job ended = *job;
  jobs_.erase(job);
  if (idle()) busy_ += event_queue_.now() - busy_since_;
  if (!request_open_ && !waiting_.empty()) resume_.fire_at(event_queue_.now());
  if (ended.owner != nullptr) {
    ended.owner->ended(ended, last);
  } else if (--orphans_ == 0) {
    for (const Job& held : std::exchange(after_orphans_, {})) held.owner->ended(held, nullptr);
  }
}

void DrivePort::end_after_orphans(const Job& job) {
  if (has_orphans()) {
    after_orphans_.push_back(job);
  } else {
    job.owner->ended(job, nullptr);
  }
}

void DrivePort::drop_waiting(const std::function<bool(const Job&)>& meant) {
  std::erase_if(waiting_, [&](Part* part) {
    if (!meant(*part->job)) return false;
    --part->job->parts_left;
    part->release();
    return true;
  });
}

bool DrivePort::abort(const Owner& owner, std::uint16_t queue, std::uint16_t id) {
  const auto job = std::ranges::find_if(jobs_, [&](const Job& other) {
    return other.owner == &owner && other.tag && other.queue == queue && other.command.id == id;
  });
  if (job == jobs_.end() || job->begun) return false;
  drop_waiting([&](const Job& other) { return &other == &*job; });
  job->status = Status::abort_requested;
  end(job, nullptr);
  return true;
}

void DrivePort::disown(const Owner& owner, std::optional<std::uint16_t> queue) {
  const auto meant = [&](const Job& job) {
    return job.owner == &owner && job.queue == queue.value_or(job.queue);
  };
  std::erase_if(after_orphans_, meant);
  drop_waiting(meant);
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    const auto job = next++;
    if (!meant(*job)) continue;
    job->owner = nullptr;
    ++orphans_;
    if (job->parts_left == 0) end(job, nullptr);
  }
}

Time DrivePort::busy_time() const {
  return idle() ? busy_ : busy_ + (event_queue_.now() - busy_since_);
}

}  // namespace ssdtlm::nvme
