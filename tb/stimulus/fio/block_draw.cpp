#include "tb/stimulus/fio/block_draw.hpp"

#include <bit>
#include <cmath>

namespace ssdtlm {
namespace {

using FioKind = FioDistribution::Kind;

/// The sum of k^-theta. fio stops at ten million terms. Beyond a thousand, an integral gives them.
double zeta_of(std::uint64_t ranks, double theta) {
  const auto last = static_cast<double>(std::min<std::uint64_t>(ranks, 10'000'000));
  const int summed = static_cast<int>(std::min(last, 1000.0));
  double sum = 0;
  for (int rank = 1; rank <= summed; ++rank) sum += std::pow(rank, -theta);
  return sum + (std::pow(last + 0.5, 1 - theta) - std::pow(summed + 0.5, 1 - theta)) / (1 - theta);
}

}  // namespace

FioBlockDraw::FioBlockDraw(const FioJob& job, const FioFile& file, Random& random)
    : job_(&job),
      size_(job.zonerange != 0 ? job.zonerange : file.size),
      blocks_(size_ / job.smallest_size()),
      key_(random.next()),
      skew_(random.next(), "skew") {
  const FioDistribution& distribution = job.distribution;
  if (job.random && !job.norandommap && !job.lfsr) map_.emplace(blocks_);
  if (distribution.kind == FioKind::uniform || distribution.kind == FioKind::zoned) return;
  blocks_ =
      divide_up(file.size, std::min(job.sizes[HostOp::read].least, job.sizes[HostOp::write].least));
  if (distribution.kind == FioKind::zipf) zeta_ = zeta_of(blocks_, distribution.shape);
  // Here the key is where the first rank lies.
  const bool normal = distribution.kind == FioKind::normal;
  key_ = normal ? 0 : key_ % std::max<std::uint64_t>(blocks_, 1);
  if (!distribution.centre) return;
  const double shift = static_cast<double>(blocks_) * (*distribution.centre - (normal ? 0.5 : 0));
  key_ = static_cast<std::uint64_t>(static_cast<std::int64_t>(shift));
  if (normal) key_ = static_cast<std::uint32_t>(key_);  // fio keeps this one in 32 bits.
}

void FioBlockDraw::start_over() {
  if (map_) map_->clear();
  permuted_ = 0;
}

std::optional<std::uint64_t> FioBlockDraw::draw(HostOp op, std::uint64_t sent, Random& random) {
  const FioDistribution& distribution = job_->distribution;
  const FioSizes& sizes = job_->sizes[op];
  if (distribution.kind == FioKind::sequence) {
    const std::uint64_t place = sent % distribution.sequence.size();
    return distribution.sequence[place] + (job_->random_sequence_stride ? sent - place : 0);
  }
  if (distribution.kind != FioKind::uniform && distribution.kind != FioKind::zoned) {
    // fio scatters the ranks with the kernel's multiplicative hash, under which some coincide.
    constexpr std::uint64_t golden_ratio = 0x61c8864680b583eb;
    if (blocks_ == 0) return std::nullopt;
    return (skewed_rank() * golden_ratio + key_) % blocks_;
  }
  const std::uint64_t overhang = sizes.least - std::min(sizes.least, sizes.alignment);
  const std::uint64_t places = (size_ - std::min(size_, overhang)) / sizes.alignment;
  if (places == 0) return std::nullopt;
  if (!distribution.zones[op].empty())
    return distribution.zones[op].draw(random, places, sizes.alignment);
  if (job_->lfsr) return next_of_permutation();
  const std::uint64_t block = random.below(places);
  return map_ ? map_->free_from(block) : block;
}

std::uint64_t FioBlockDraw::cover(HostOp op, std::uint64_t offset, std::uint64_t bytes) {
  if (!map_) return bytes;
  const std::uint64_t least = job_->sizes[op].least;
  const std::uint64_t taken = map_->take(offset / least, divide_up(bytes, least));
  // The end of a stride cuts no request short.
  return taken != 0 && offset / least + taken == blocks_ ? bytes : std::min(bytes, taken * least);
}

/// Like fio's shift register, it gives every block once, in the same order at each pass.
std::optional<std::uint64_t> FioBlockDraw::next_of_permutation() {
  if (permuted_ == blocks_) return std::nullopt;
  const auto bits = static_cast<unsigned>(std::bit_width(blocks_));
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  std::uint64_t block = permuted_++;
  do {
    for (unsigned round = 0; round < 4; ++round) {
      block = (block * 0x9e3779b97f4a7c15 + std::rotr(key_, static_cast<int>(16 * round))) & mask;
      block ^= block >> (bits + 1) / 2;
    }
  } while (block >= blocks_);
  return block;
}

std::uint64_t FioBlockDraw::skewed_rank() {
  const auto ranks = static_cast<double>(blocks_);
  const double shape = job_->distribution.shape;
  const double point = skew_.fraction();
  double rank = 0;
  if (job_->distribution.kind == FioKind::pareto) {
    rank = (ranks - 1) * std::pow(point, std::log(shape) / std::log(1 - shape));
  } else if (job_->distribution.kind == FioKind::normal) {
    // The mean of twelve uniform draws, widened by one more over `shape` percent of the file.
    constexpr int draws = 12;
    for (int draw = 0; draw < draws; ++draw) rank += static_cast<double>(skew_.below(blocks_ + 1));
    const double width = std::min(std::ceil(ranks * shape / 100), std::floor(ranks / 2));
    rank = std::ceil(rank / draws) + std::floor(point * width) - std::floor(width / 2);
  } else if (const double first_two = 1 + std::pow(0.5, shape); point * zeta_ < first_two) {
    rank = point * zeta_ < 1 ? 0 : 1;
  } else {
    // Gray's approximation of Zipf's law, which is exact for the first two ranks.
    const double eta = (1 - std::pow(2 / ranks, 1 - shape)) / (1 - first_two / zeta_);
    rank = ranks * std::pow(1 + eta * (point - 1), 1 / (1 - shape));
  }
  return rank > 0 ? static_cast<std::uint64_t>(std::min(rank, ranks)) : 0;
}

}  // namespace ssdtlm
