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

void StageProfile::add(Time latency, const StageTimes& stages, const RootTimes& roots) {
  Bucket& bucket = bucket_at(LatencyDistribution::bucket_of(latency));
  if (latency > Time::max() - bucket.latency) {
    if (!bucket.overflow) bucket.overflow = std::make_unique<Sums>();
    for (std::size_t column = 0; column < columns; ++column)
      (*bucket.overflow)[column] += std::exchange(bucket.times[column], {}).count();
    bucket.latency = {};
  }
  ++count_;
  ++bucket.count;
  bucket.latency += latency;
  for (std::size_t account = 0; account < stages.size(); ++account)
    bucket.times[account] += stages[account];
  for (std::size_t cause = 0; cause < roots.size(); ++cause)
    bucket.times[stages.size() + cause] += roots[cause];
}

void StageProfile::merge(const StageProfile& other) {
  count_ += other.count_;
  for (std::size_t place = 0; place < other.buckets_.size(); ++place) {
    if (!other.buckets_[place]) continue;
    Bucket& bucket = bucket_at(place);
    bucket.count += other.buckets_[place]->count;
    if (!bucket.overflow) bucket.overflow = std::make_unique<Sums>();
    for (std::size_t column = 0; column < columns; ++column)
      (*bucket.overflow)[column] += other.buckets_[place]->sum(column);
  }
}

StageProfile::Means StageProfile::means_of_slowest(std::uint64_t requests) const {
  Sums sums{};
  std::uint64_t left = requests;
  for (std::size_t place = buckets_.size(); left != 0 && place-- > 0;) {
    const Bucket* bucket = buckets_[place].get();
    if (bucket == nullptr) continue;
    const std::uint64_t taken = std::min(left, bucket->count);
    left -= taken;
    for (std::size_t column = 0; column < columns; ++column) {
      const Wide sum = bucket->sum(column);
      sums[column] += sum / bucket->count * taken + sum % bucket->count * taken / bucket->count;
    }
  }
  Means means{};
  for (std::size_t column = 0; column < columns; ++column) {
    (column < Account::count ? means.stages[column] : means.roots[column - Account::count]) =
        static_cast<double>(sums[column]) / 1e6 / static_cast<double>(requests);
  }
  return means;
}

}  // namespace ssdtlm
