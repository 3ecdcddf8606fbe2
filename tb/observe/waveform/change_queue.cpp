#include "tb/observe/waveform/change_queue.hpp"

#include <utility>

namespace ssdtlm {
namespace {

constexpr std::size_t least_batch = 16384;
constexpr std::uint64_t nothing_written = wave_unknown - 1;

}  // namespace

void ChangeQueue::start(const WaveLayout& layout,
                        std::vector<std::unique_ptr<WaveWriter>> writers) {
  writers_.emplace(std::move(writers));
  const std::size_t variables = layout.variables().size();
  withdrawn_from_.resize(variables);
  written_.assign(variables, nothing_written);
  batch_.resize(std::max(least_batch, 2 * variables));
  for (std::uint32_t variable = 0; variable < variables; ++variable)
    change(variable, window_.from, layout.variables()[variable].initial);
}

std::size_t ChangeQueue::drop_withdrawn() {
  std::ranges::fill(withdrawn_from_, Time::max());
  std::size_t first = filled_;
  for (std::size_t place = filled_; place-- > 0;) {
    const WaveChange change = batch_[place];
    Time& withdrawn_from = withdrawn_from_[change.variable];
    batch_[first - 1] = change;  // Written either way: a branch here could not be predicted.
    first -= static_cast<std::size_t>(change.at < withdrawn_from);
    withdrawn_from = std::min(withdrawn_from, change.at);
  }
  return first;
}

void ChangeQueue::write_before(Time limit) {
  due_.resize(batch_.size());
  std::size_t due = 0;
  std::size_t held = 0;
  for (std::size_t place = drop_withdrawn(); place < filled_; ++place) {
    const WaveChange change = batch_[place];
    if (change.at >= limit) {
      batch_[held++] = change;
    } else {
      due_[due] = change;
      due += static_cast<std::size_t>(std::exchange(written_[change.variable], change.value) !=
                                      change.value);
    }
  }
  filled_ = held;
  if (2 * held > batch_.size()) batch_.resize(2 * batch_.size());
  if (due == 0) return;
  due_.resize(due);
  if (!std::exchange(begun_, true)) order_first_values();
  writers_->hand_over(due_);
}

/// By variable, so that the file does not tell how preconditioning or a snapshot has set them.
void ChangeQueue::order_first_values() {
  const auto later = std::ranges::stable_partition(
      due_, [this](const WaveChange& change) { return change.at == window_.from; });
  std::ranges::sort(due_.begin(), later.begin(), {}, &WaveChange::variable);
}

void ChangeQueue::commit(Time end, OutputSet& set) {
  // A file needs a length, even if the run ended before the window began.
  end = std::clamp(end, window_.from + Time{1}, window_.to);
  write_before(end + Time{1});
  writers_->commit(end, set);
}

}  // namespace ssdtlm
