#include "tb/observe/waveform/write_behind.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace ssdtlm {
namespace {

/// Enough for the simulation to go on while a block of an FST is being compressed.
constexpr std::size_t most_unwritten_changes = std::size_t{1} << 19U;

/// A radix sort, over only the bits in which the times differ.
void sort_by_time(WriteBehind::Batch& batch, WriteBehind::Batch& scratch) {
  constexpr unsigned most_digit_bits = 11;
  Time first = Time::max();
  Time last{};
  for (const WaveChange& change : batch) {
    first = std::min(first, change.at);
    last = std::max(last, change.at);
  }
  const auto bits = static_cast<unsigned>(std::bit_width((last - first).count()));
  if (bits == 0) return;
  const auto digit_bits = static_cast<unsigned>(divide_up(bits, divide_up(bits, most_digit_bits)));
  const std::uint64_t mask = (std::uint64_t{1} << digit_bits) - 1;
  scratch.resize(batch.size());
  for (unsigned shift = 0; shift < bits; shift += digit_bits, batch.swap(scratch)) {
    const auto digit = [=](const WaveChange& change) {
      return ((change.at - first).count() >> shift) & mask;
    };
    std::array<std::uint32_t, 1U << most_digit_bits> places{};
    for (const WaveChange& change : batch) ++places[digit(change)];
    std::uint32_t before = 0;
    for (std::uint32_t& place : std::span(places).first(mask + 1))
      before += std::exchange(place, before);
    for (const WaveChange& change : batch) scratch[places[digit(change)]++] = change;
  }
}

}  // namespace

WriteBehind::WriteBehind(std::vector<std::unique_ptr<WaveWriter>> writers)
    : writers_(std::move(writers)), worker_([this](const std::stop_token& stop) { work(stop); }) {}

void WriteBehind::hand_over(Batch& batch) {
  std::unique_lock lock(mutex_);
  wait_for(lock, most_unwritten_changes);
  unwritten_ += batch.size();
  queued_.emplace_back().swap(batch);
  if (!spare_.empty()) {
    batch.swap(spare_.back());
    spare_.pop_back();
  }
  changed_.notify_all();
}

void WriteBehind::commit(Time end, OutputSet& set) {
  std::unique_lock lock(mutex_);
  wait_for(lock, 0);
  for (const auto& writer : writers_) writer->commit(end, set);
}

void WriteBehind::wait_for(std::unique_lock<std::mutex>& lock, std::size_t most_changes) {
  changed_.wait(lock, [&] { return failure_ || unwritten_ <= most_changes; });
  if (failure_) std::rethrow_exception(failure_);
}

void WriteBehind::work(const std::stop_token& stop) {
  Batch scratch;
  std::unique_lock lock(mutex_);
  while (!failure_ && changed_.wait(lock, stop, [this] { return !queued_.empty(); })) {
    Batch batch = std::move(queued_.front());
    queued_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      sort_by_time(batch, scratch);
      for (const auto& writer : writers_) writer->write(batch);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    unwritten_ -= batch.size();
    spare_.push_back(std::move(batch));
    changed_.notify_all();
  }
}

}  // namespace ssdtlm
