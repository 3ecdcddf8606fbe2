// A slot is a head of (copy-backs, kind, whether all else is zero), its address, its sequence, and
// its runs. A run is (sectors, whether they are zeros) and its stamp; no sectors mean real bytes.

#include "hw/nand/packed_slots.hpp"

#include <boost/container/small_vector.hpp>

namespace ssdtlm {
namespace {

struct StampRun {
  std::uint64_t stamp;  ///< Of its first sector; zero for zeros.
  std::uint32_t sectors;
};

using StampRuns = boost::container::small_vector<StampRun, 32>;

/// False if a sector or the spare area holds real bytes.
bool find_stamp_runs(const Data& data, std::uint32_t sectors, StampRuns& runs) {
  if (data.is_zeros() || data.run_start() != 0) {
    runs.push_back({data.run_start(), sectors});
    return true;
  }
  if (!data.oob().empty()) return false;
  std::uint64_t expected = 0;
  for (std::uint32_t index = 0; index < sectors; ++index) {
    const Data sector = data.slice(index, 1);
    const std::uint64_t stamp = sector.run_start();
    if (stamp == 0 && !sector.is_zeros()) return false;
    if (index == 0 || stamp != expected) runs.push_back({stamp, 0});
    ++runs.back().sectors;
    expected = stamp == 0 ? 0 : stamp + 1;
  }
  return true;
}

/// The numbers last coded. A stamp's halves vary apart, as one tells who wrote and one where.
struct LastNumbers {
  std::uint64_t address = 0;
  std::uint64_t sequence = 0;
  std::uint64_t stamp_high = 0;
  std::uint64_t stamp_low = 0;
};

constexpr std::size_t most_bytes_of_three_numbers = 30;
constexpr unsigned half_bits = 32;
constexpr std::uint64_t low_half = 0xffff'ffff;

/// Seven bits a byte, with the eighth for "more follow".
void put_number(std::uint8_t*& code, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) *code++ = static_cast<std::uint8_t>(number | 0x80U);
  *code++ = static_cast<std::uint8_t>(number);
}

std::uint64_t take_number(const std::uint8_t*& code) {
  std::uint64_t number = 0;
  for (unsigned shift = 0;; shift += 7) {
    number |= std::uint64_t{*code & 0x7fU} << shift;
    if (*code++ < 0x80) return number;
  }
}

/// With the sign in the lowest bit, so that a short step back is short too.
void put_step(std::uint8_t*& code, std::uint64_t& last, std::uint64_t number) {
  const std::uint64_t step = number - last;
  put_number(code, step << 1U ^ (0 - (step >> 63U)));
  last = number;
}

std::uint64_t take_step(const std::uint8_t*& code, std::uint64_t& last) {
  const std::uint64_t coded = take_number(code);
  return last += coded >> 1U ^ (0 - (coded & 1U));
}

}  // namespace

PackedSlots::PackedSlots(std::span<const Slot> slots, std::uint32_t sectors_per_slot)
    : size_(slots.size()), sectors_(sectors_per_slot) {
  LastNumbers last;
  code_.resize(sizeof(Slot) * slots.size());
  std::uint8_t* code = code_.data();
  StampRuns runs;
  for (const auto& [data, spare] : slots) {
    runs.clear();
    const bool stamped = find_stamp_runs(data, sectors_, runs);
    const auto used = static_cast<std::size_t>(code - code_.data());
    if (const std::size_t most = used + (runs.size() + 2) * most_bytes_of_three_numbers;
        most > code_.size()) {
      code_.resize(2 * most);
      code = &code_[used];
    }
    const auto [address, kind, copy_backs, sequence] = spare;
    const bool blank = data.is_zeros() && address == 0 && sequence == 0;
    put_number(code, std::uint64_t{copy_backs} << 9U | static_cast<std::uint64_t>(kind) << 1U |
                         (blank ? 1U : 0U));
    if (blank) continue;
    put_step(code, last.address, address);
    put_step(code, last.sequence, sequence);
    if (!stamped) {
      put_number(code, 0);
      real_bytes_.push_back(data);
      continue;
    }
    for (const auto [stamp, sectors] : runs) {
      put_number(code, std::uint64_t{sectors} << 1U | (stamp == 0 ? 1U : 0U));
      if (stamp == 0) continue;
      put_step(code, last.stamp_high, stamp >> half_bits);
      put_step(code, last.stamp_low, stamp & low_half);
    }
  }
  code_.resize(static_cast<std::size_t>(code - code_.data()));
  code_.shrink_to_fit();
  real_bytes_.shrink_to_fit();
}

void PackedSlots::append_to(std::vector<Slot>& slots) const {
  if (code_.empty()) return slots.resize(slots.size() + size_, forgotten_slot());
  LastNumbers last;
  const std::uint8_t* code = code_.data();
  auto real = real_bytes_.begin();
  for (std::size_t index = 0; index < size_; ++index) {
    auto& [data, spare] = slots.emplace_back();
    const std::uint64_t head = take_number(code);
    spare.kind = static_cast<SlotKind>(head >> 1U & 0xffU);
    spare.copy_backs = static_cast<std::uint8_t>(head >> 9U);
    if ((head & 1U) != 0) continue;
    spare.address = static_cast<std::uint32_t>(take_step(code, last.address));
    spare.sequence = take_step(code, last.sequence);
    for (std::uint32_t done = 0; done < sectors_;) {
      const std::uint64_t run = take_number(code);
      if (run == 0) {
        data = *real++;
        break;
      }
      Data piece;
      if ((run & 1U) == 0) {
        const std::uint64_t high = take_step(code, last.stamp_high);
        piece = Data::stamped(high << half_bits | take_step(code, last.stamp_low));
      }
      const auto sectors = static_cast<std::uint32_t>(run >> 1U);
      data = done == 0 ? piece : data.overlaid(sectors_, done, sectors, piece);
      done += sectors;
    }
  }
}

}  // namespace ssdtlm
