#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace ssdtlm {

/// The contents of some sectors, as an opaque, immutable handle of 8 bytes. Its holder knows how
/// many sectors it covers.
///
/// A sector holds zeros, a stamp that says which write put it there, or 512 real bytes. Zeros and
/// runs of consecutive stamps live in the handle itself. Anything else is a shared list with a
/// handle for each sector, so that two versions of a page share the sectors in which they agree.
///
/// The handle of a slot can also carry words that firmware keeps in the spare area (OOB), beyond
/// the record that every slot has. They come back with a read of any of the slot's sectors.
class Data {
 public:
  /// Zeros.
  Data() = default;

  /// Sectors that carry the stamps `first`, `first + 1`, ... A stamp is from 1 to 2^63 - 2^34.
  static Data stamped(std::uint64_t first) { return Data(first); }

  /// Sectors that ECC could not correct. They stay marked through merges and copies, as with a real
  /// drive's end-to-end protection, until they are overwritten.
  static Data lost() { return Data(first_lost); }

  /// In place of what the simulator has dropped as stale. No request gives that stamp, so a read
  /// that meets it is wrong data.
  static Data forgotten() { return Data(1); }

  /// Real bytes, a whole number of sectors.
  static Data from_bytes(std::span<const std::byte> bytes);
  /// Of one sector each.
  static Data joined(std::span<const Data> sectors);

  Data(const Data& other) : word_(other.word_) {
    if (shared()) ++node()->references;
  }
  Data(Data&& other) noexcept : word_(std::exchange(other.word_, 0)) {}
  Data& operator=(Data other) noexcept {
    std::swap(word_, other.word_);
    return *this;
  }
  ~Data() {
    if (shared()) release();
  }

  /// The stamp of the first sector if all the rest follow from it; otherwise zero.
  [[nodiscard]] std::uint64_t run_start() const { return shared() ? 0 : word_; }
  /// For one sector of real bytes, the same in all handles that share them; otherwise null.
  [[nodiscard]] const void* shared_bytes() const {
    return shared() && node()->sectors == 0 ? node() : nullptr;
  }
  [[nodiscard]] bool is_zeros() const { return word_ == 0; }

  [[nodiscard]] bool has_lost_sectors() const {
    return word_ >= first_lost && (!shared() || has_lost_cells());
  }

  /// The same sectors with these words in their spare area, in place of any others.
  [[nodiscard]] Data with_oob(std::span<const std::uint32_t> words) const;
  /// Those words; usually there are none. They last as long as this handle.
  [[nodiscard]] std::span<const std::uint32_t> oob() const {
    if (!has_oob()) return {};
    return {reinterpret_cast<const std::uint32_t*>(cells() + 1), node()->sectors - oob_bit};
  }

  /// `count` sectors, from the sector `first` on, without the spare area's words.
  [[nodiscard]] Data slice(std::uint32_t first, std::uint32_t count) const {
    if (shared()) return slice_shared(first, count);
    return Data(word_ == 0 ? 0 : word_ + first);
  }

  /// These `total` sectors, with `count` of them from `first` on replaced by `piece`. The spare
  /// area's words stay.
  [[nodiscard]] Data overlaid(std::uint32_t total, std::uint32_t first, std::uint32_t count,
                              const Data& piece) const;

  /// Copies the bytes from `offset` on. A stamped sector reads as its stamp, repeated.
  void read_bytes(std::size_t offset, std::span<std::byte> into) const;

  /// A hint that speeds up the simulator.
  void prefetch() const;

 private:
  /// Followed in memory by `sectors` handles, or by 512 bytes if `sectors` is zero. With
  /// `oob_bit` in it, one handle for all sectors follows, and the other bits count the words after
  /// that.
  struct Node {
    std::uint32_t references;
    std::uint32_t sectors;
  };

  static constexpr std::uint32_t oob_bit = std::uint32_t{1} << 31U;
  static constexpr std::uint64_t shared_bit = std::uint64_t{1} << 63U;
  static constexpr std::uint64_t first_lost = shared_bit - (std::uint64_t{1} << 33U);

  explicit Data(std::uint64_t word) : word_(word) {}
  static Data new_node(std::uint32_t sectors);
  template <class SectorAt>
  static Data gather(std::uint32_t count, SectorAt sector_at);

  [[nodiscard]] bool shared() const { return (word_ & shared_bit) != 0; }
  [[nodiscard]] Node* node() const {
    return reinterpret_cast<Node*>(word_ & ~shared_bit);  // NOLINT(performance-no-int-to-ptr)
  }
  [[nodiscard]] bool has_oob() const { return shared() && node()->sectors >= oob_bit; }
  [[nodiscard]] std::uint32_t cell_count() const { return has_oob() ? 1 : node()->sectors; }
  [[nodiscard]] Data* cells() const { return reinterpret_cast<Data*>(node() + 1); }
  [[nodiscard]] std::byte* bytes() const { return reinterpret_cast<std::byte*>(node() + 1); }
  [[nodiscard]] Data sector(std::uint32_t index) const;
  [[nodiscard]] Data slice_shared(std::uint32_t first, std::uint32_t count) const;
  [[nodiscard]] bool has_lost_cells() const;
  void release();

  std::uint64_t word_ = 0;
};

/// A stretch of a read's result.
struct Segment {
  std::uint32_t sectors = 0;
  Data data;
};

}  // namespace ssdtlm
