#include "tb/observe/results/stage_profile.hpp"

#include <algorithm>
#include <utility>

#include "tb/observe/results/latency_distribution.hpp"

namespace ssdtlm {

StageProfile::Bucket& StageProfile::bucket_at(std::size_t place) {
  if (place >= buckets_.size()) buckets_.resize(place + 1);
  if (!buckets_[place]) buckets_[place] = std::make_unique<Bucket>();
  return *buckets_[place];
}

void StageProfile::add(Time latency, const StageTimes& stages) {
  Bucket& bucket = bucket_at(LatencyDistribution::bucket_of(latency));
  if (latency > Time::max() - bucket.latency) {
    if (!bucket.overflow) bucket.overflow = std::make_unique<Accounts<Wide>>();
    for (std::size_t account = 0; account < Account::count; ++account)
      (*bucket.overflow)[account] += std::exchange(bucket.times[account], {}).count();
    bucket.latency = {};
  }
  ++count_;
  ++bucket.count;
  bucket.latency += latency;
  for (std::size_t account = 0; account < Account::count; ++account)
    bucket.times[account] += stages[account];
}

void StageProfile::merge(const StageProfile& other) {
  count_ += other.count_;
  for (std::size_t place = 0; place < other.buckets_.size(); ++place) {
    if (!other.buckets_[place]) continue;
    Bucket& bucket = bucket_at(place);
    bucket.count += other.buckets_[place]->count;
    if (!bucket.overflow) bucket.overflow = std::make_unique<Accounts<Wide>>();
    for (std::size_t account = 0; account < Account::count; ++account)
      (*bucket.overflow)[account] += other.buckets_[place]->sum(account);
  }
}

Accounts<double> StageProfile::means_of_slowest(std::uint64_t requests) const {
  Accounts<Wide> sums{};
  std::uint64_t left = requests;
  for (std::size_t place = buckets_.size(); left != 0 && place-- > 0;) {
    const Bucket* bucket = buckets_[place].get();
    if (bucket == nullptr) continue;
    const std::uint64_t taken = std::min(left, bucket->count);
    left -= taken;
    for (std::size_t account = 0; account < Account::count; ++account) {
      const Wide sum = bucket->sum(account);
      sums[account] += sum / bucket->count * taken + sum % bucket->count * taken / bucket->count;
    }
  }
  Accounts<double> means{};
  for (std::size_t account = 0; account < Account::count; ++account)
    means[account] = static_cast<double>(sums[account]) / 1e6 / static_cast<double>(requests);
  return means;
}

}  // namespace ssdtlm
