#include "hw/nvme/pcie/queues.hpp"

#include <algorithm>

#include "hw/nvme/state.hpp"

namespace ssdtlm::nvme {

void Queues::create_admin_pair(std::uint64_t sq_base, std::uint32_t sq_size, std::uint64_t cq_base,
                               std::uint32_t cq_size) {
  completion_[0] = std::make_shared<CompletionQueue>(CompletionQueue{{0, cq_base, cq_size}, 0});
  submission_[0] = std::make_shared<SubmissionQueue>(
      SubmissionQueue{{0, sq_base, sq_size}, completion_[0].get()});
}

Status Queues::manage(const Command& command, const Controller& controller,
                      const Profile& profile) {
  const auto opcode = static_cast<AdminOpcode>(command.opcode);
  const Ring ring{static_cast<std::uint16_t>(command.cdw10), command.prp1,
                  bits(command.cdw10, 16, 16) + 1};
  if (ring.id == 0) return Status::invalid_queue_identifier;
  if (opcode == AdminOpcode::delete_sq) return delete_sq(ring.id);
  if (opcode == AdminOpcode::delete_cq) return delete_cq(ring.id);

  const bool submits = opcode == AdminOpcode::create_sq;
  if (submits ? ring.id > controller.submission_queues() || submission_.contains(ring.id)
              : ring.id > controller.completion_queues() || completion_.contains(ring.id))
    return Status::invalid_queue_identifier;
  const std::uint64_t cc = *controller.property(static_cast<std::uint32_t>(Property::cc));
  const bool entries_fit = submits ? bits(cc, 16, 4) == 6 : bits(cc, 20, 4) == 4;
  if (ring.size < 2 || ring.size > profile.queue_entries || !entries_fit)
    return Status::invalid_queue_size;
  if (bits(command.cdw11, 0) == 0) return Status::invalid_field;  // It is not contiguous.
  if (ring.base % memory_page_size(controller) != 0) return Status::prp_offset_invalid;
  return submits ? create_sq(command, ring, controller) : create_cq(command, ring, profile);
}

Status Queues::create_cq(const Command& command, const Ring& ring, const Profile& profile) {
  CompletionQueue queue{ring};
  if (bits(command.cdw11, 1) != 0) queue.vector = bits(command.cdw11, 16, 16);
  if (queue.vector.value_or(0) >= profile.interrupt_vectors)
    return Status::invalid_interrupt_vector;
  completion_[ring.id] = std::make_shared<CompletionQueue>(queue);
  return Status::success;
}

Status Queues::create_sq(const Command& command, const Ring& ring, const Controller& controller) {
  const auto id = static_cast<std::uint16_t>(bits(command.cdw11, 16, 16));
  if (id == 0 || id > controller.completion_queues()) return Status::invalid_queue_identifier;
  if (!completion_.contains(id)) return Status::completion_queue_invalid;
  submission_[ring.id] =
      std::make_shared<SubmissionQueue>(SubmissionQueue{ring, completion_[id].get()});
  return Status::success;
}

Status Queues::delete_cq(std::uint16_t id) {
  if (!completion_.contains(id)) return Status::invalid_queue_identifier;
  if (std::ranges::any_of(submission_,
                          [&](const auto& entry) { return entry.second->completions->id == id; }))
    return Status::invalid_queue_deletion;
  completion_.extract(id).mapped()->deleted = true;
  return Status::success;
}

Status Queues::delete_sq(std::uint16_t id) {
  if (!submission_.contains(id)) return Status::invalid_queue_identifier;
  const std::shared_ptr<SubmissionQueue> queue = submission_.extract(id).mapped();
  queue->deleted = true;
  std::erase_if(queue->completions->waiting,
                [&](const Exchange& exchange) { return exchange.queue == queue; });
  return Status::success;
}

void Queues::delete_all() {
  for (const auto& [id, queue] : submission_) queue->deleted = true;
  for (const auto& [id, queue] : completion_) queue->deleted = true;
  submission_.clear();
  completion_.clear();
}

std::optional<Controller::ErrorEvent> Queues::ring(std::uint32_t doorbell, std::uint32_t value) {
  using Error = Controller::ErrorEvent;
  const auto id = static_cast<std::uint16_t>(doorbell / 2);
  if (doorbell % 2 == 0) {
    if (!submission_.contains(id)) return Error::invalid_doorbell;
    SubmissionQueue& queue = *submission_[id];
    if (value >= queue.size || queue.distance_to(value) < queue.used()) {
      queue.halted = true;
      return Error::invalid_doorbell_value;
    }
    queue.tail = value;
  } else {
    if (!completion_.contains(id)) return Error::invalid_doorbell;
    CompletionQueue& queue = *completion_[id];
    if (value >= queue.size || queue.distance_to(value) > queue.used())
      return Error::invalid_doorbell_value;
    queue.head = value;
  }
  return {};
}

std::shared_ptr<SubmissionQueue> Queues::next_to_fetch() {
  auto at = submission_.upper_bound(last_fetched_);
  for (std::size_t tried = 0; tried < submission_.size(); ++tried, ++at) {
    if (at == submission_.end()) at = submission_.begin();
    const SubmissionQueue& queue = *at->second;
    // The bound is for a host that goes on submitting and never reads its completions.
    if (queue.used() == 0 || queue.halted || queue.outstanding >= queue.size + most_event_requests)
      continue;
    last_fetched_ = at->first;
    return at->second;
  }
  return nullptr;
}

std::shared_ptr<CompletionQueue> Queues::next_to_post() const {
  std::shared_ptr<CompletionQueue> oldest;
  for (const auto& [id, queue] : completion_) {
    if (queue->waiting.empty() || queue->used() + 1 == queue->size) continue;
    if (!oldest || queue->waiting.front().turn < oldest->waiting.front().turn) oldest = queue;
  }
  return oldest;
}

std::uint32_t Queues::unacknowledged(std::uint16_t vector) const {
  std::uint32_t count = 0;
  for (const auto& [id, queue] : completion_)
    count += queue->vector == vector ? queue->unacknowledged() : 0;
  return count;
}

bool Queues::admin_unacknowledged() const {
  return completion_.contains(0) && completion_.at(0)->unacknowledged() != 0;
}

}  // namespace ssdtlm::nvme
