#include "tb/waveform/change_queue.hpp"

#include <array>
#include <bit>
#include <utility>

namespace ssdtlm {
namespace {

constexpr std::size_t least_batch = 4096;
constexpr std::uint64_t nothing_written = wave_unknown - 1;

}  // namespace

void ChangeQueue::start(const WaveLayout& layout,
                        std::vector<std::unique_ptr<WaveWriter>> writers) {
  writers_ = std::move(writers);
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
  sort_due(due);
  for (const auto& writer : writers_) writer->write(std::span(due_).first(due));
}

/// A radix sort, over only the bits in which the times differ.
void ChangeQueue::sort_due(std::size_t count) {
  constexpr unsigned most_digit_bits = 11;
  Time first = Time::max();
  Time last{};
  for (const WaveChange& change : std::span(due_).first(count)) {
    first = std::min(first, change.at);
    last = std::max(last, change.at);
  }
  const auto bits = static_cast<unsigned>(std::bit_width((last - first).count()));
  if (bits == 0) return;
  const auto digit_bits = static_cast<unsigned>(divide_up(bits, divide_up(bits, most_digit_bits)));
  const std::uint64_t mask = (std::uint64_t{1} << digit_bits) - 1;
  sorting_.resize(due_.size());
  for (unsigned shift = 0; shift < bits; shift += digit_bits, due_.swap(sorting_)) {
    const auto digit = [=](const WaveChange& change) {
      return ((change.at - first).count() >> shift) & mask;
    };
    const std::span<const WaveChange> from = std::span(due_).first(count);
    std::array<std::uint32_t, 1U << most_digit_bits> places{};
    for (const WaveChange& change : from) ++places[digit(change)];
    std::uint32_t before = 0;
    for (std::uint32_t& place : std::span(places).first(mask + 1))
      before += std::exchange(place, before);
    for (const WaveChange& change : from) sorting_[places[digit(change)]++] = change;
  }
}

void ChangeQueue::commit(Time end) {
  // A file needs a length, even if the run ended before the window began.
  end = std::clamp(end, window_.from + Time{1}, window_.to);
  write_before(end + Time{1});
  for (const auto& writer : writers_) writer->commit(end);
}

}  // namespace ssdtlm
