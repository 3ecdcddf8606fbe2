#include "hw/protocol/data.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <new>

#include "hw/base/util/cache_hint.hpp"
#include "hw/base/util/units.hpp"

namespace ssdtlm {
namespace {

/// Real bytes as they are stored, without their words of zeros: the map of a drive that is written
/// here and there would otherwise take most of the simulator's memory.
struct PackedSector {
  using Word = std::uint64_t;
  static constexpr std::size_t count = sector_size / sizeof(Word);

  std::uint64_t present = 0;      ///< A bit for each word that is not zero.
  std::array<Word, count> words;  ///< Those words. Only they are stored.

  explicit PackedSector(const std::byte* bytes) {
    std::uint64_t mask = 0;
    for (std::size_t index = 0, used = 0; index < count; ++index) {
      Word word = 0;
      std::memcpy(&word, bytes + index * sizeof(Word), sizeof(Word));
      words[used] = word;
      const std::uint64_t kept = word != 0 ? 1 : 0;
      mask |= kept << index;
      used += kept;
    }
    present = mask;
  }

  [[nodiscard]] std::size_t stored_bytes() const {
    return sizeof(present) + static_cast<std::size_t>(std::popcount(present)) * sizeof(Word);
  }

  static void read(const std::byte* stored, std::size_t start, std::span<std::byte> into) {
    std::uint64_t mask = 0;
    std::memcpy(&mask, stored, sizeof(mask));
    const std::size_t first = start / sizeof(Word);
    const std::size_t end = divide_up(start + into.size(), sizeof(Word));
    const std::byte* next = stored + sizeof(mask) +
                            std::popcount(mask & ((std::uint64_t{1} << first) - 1)) * sizeof(Word);
    std::array<std::byte, sector_size> plain;
    for (std::size_t index = first; index < end; ++index) {
      Word word = 0;
      if (((mask >> index) & 1U) != 0)
        std::memcpy(&word, std::exchange(next, next + sizeof(Word)), sizeof(Word));
      std::memcpy(&plain[index * sizeof(Word)], &word, sizeof(Word));
    }
    std::memcpy(into.data(), &plain[start], into.size());
  }
};

}  // namespace

Data Data::new_node(std::uint32_t sectors) {
  void* memory = ::operator new(sizeof(Node) + sectors * sizeof(Data));
  Data data(reinterpret_cast<std::uint64_t>(new (memory) Node{1, sectors}) | shared_bit);
  std::uninitialized_default_construct_n(data.cells(), sectors);
  return data;
}

void Data::release() {
  if (--node()->references != 0) return;
  std::destroy_n(cells(), cell_count());
  ::operator delete(node());
}

/// The smallest form of the sectors that `sector_at` gives.
template <class SectorAt>
Data Data::gather(std::uint32_t count, SectorAt sector_at) {
  Data first = sector_at(0);
  std::uint32_t in_run = 1;
  if (!first.shared()) {
    while (in_run < count && sector_at(in_run).word_ == first.sector(in_run).word_) ++in_run;
  }
  if (in_run == count) return first;
  Data list = new_node(count);
  for (std::uint32_t index = 0; index < count; ++index) list.cells()[index] = sector_at(index);
  return list;
}

Data Data::from_bytes(std::span<const std::byte> bytes) {
  return gather(static_cast<std::uint32_t>(bytes.size() / sector_size), [&](std::uint32_t index) {
    const PackedSector packed(&bytes[std::size_t{index} * sector_size]);
    if (packed.present == 0) return Data();
    void* memory = ::operator new(sizeof(Node) + packed.stored_bytes());
    Data chunk(reinterpret_cast<std::uint64_t>(new (memory) Node{1, 0}) | shared_bit);
    std::memcpy(chunk.bytes(), &packed, packed.stored_bytes());
    return chunk;
  });
}

Data Data::joined(std::span<const Data> sectors) {
  return gather(static_cast<std::uint32_t>(sectors.size()),
                [&](std::uint32_t index) { return sectors[index]; });
}

Data Data::with_oob(std::span<const std::uint32_t> words) const {
  const Data& sectors = has_oob() ? *cells() : *this;
  if (words.empty()) return sectors;
  void* memory = ::operator new(sizeof(Node) + sizeof(Data) + words.size_bytes());
  const auto count = static_cast<std::uint32_t>(words.size());
  Data data(reinterpret_cast<std::uint64_t>(new (memory) Node{1, oob_bit + count}) | shared_bit);
  new (data.cells()) Data(sectors);
  std::uninitialized_copy(words.begin(), words.end(),
                          reinterpret_cast<std::uint32_t*>(data.cells() + 1));
  return data;
}

Data Data::sector(std::uint32_t index) const {
  if (!shared()) return slice(index, 1);
  if (has_oob()) return cells()->sector(index);
  return node()->sectors == 0 ? *this : cells()[index];
}

Data Data::slice_shared(std::uint32_t first, std::uint32_t count) const {
  if (count == node()->sectors) return *this;
  if (has_oob()) return cells()->slice(first, count);
  return gather(count, [&](std::uint32_t index) { return sector(first + index); });
}

bool Data::has_lost_cells() const {
  return std::any_of(cells(), cells() + cell_count(),
                     [](const Data& cell) { return cell.has_lost_sectors(); });
}

Data Data::overlaid(std::uint32_t total, std::uint32_t first, std::uint32_t count,
                    const Data& piece) const {
  if (has_oob()) return cells()->overlaid(total, first, count, piece).with_oob(oob());
  if (count == total) return piece;
  return gather(total, [&](std::uint32_t index) {
    return index >= first && index < first + count ? piece.sector(index - first) : sector(index);
  });
}

void Data::prefetch() const {
  if (!shared()) return;
  load_soon(node());
  load_soon(cells() + 8);
}

void Data::read_bytes(std::size_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const Data source = sector(static_cast<std::uint32_t>(offset / sector_size));
    const std::size_t start = offset % sector_size;
    const std::size_t length = std::min(into.size(), sector_size - start);
    if (source.shared()) {
      PackedSector::read(source.bytes(), start, into.first(length));
    } else if (source.is_zeros()) {
      std::memset(into.data(), 0, length);
    } else {
      for (std::size_t i = 0; i < length; ++i) {
        into[i] = static_cast<std::byte>(source.word_ >> (8 * ((start + i) % 8)));
      }
    }
    offset += length;
    into = into.subspan(length);
  }
}

}  // namespace ssdtlm
