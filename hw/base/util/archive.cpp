#include "hw/base/util/archive.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {

// Seven bits a byte, the lowest first, with the eighth for "more follow".
void Archive::number(std::uint64_t& value) {
  if (!restoring_) {
    for (std::uint64_t rest = value;; rest >>= 7U) {
      if (next_ == end_) turn_page();
      *next_++ = static_cast<std::byte>(rest < 0x80 ? rest : rest | 0x80U);
      if (rest < 0x80) return;
    }
  }
  std::uint64_t sum = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    if (next_ == end_) turn_page();
    const auto byte = static_cast<std::uint64_t>(*next_++);
    sum |= (byte & 0x7fU) << shift;
    if (byte >= 0x80) continue;
    value = sum;
    return;
  }
  refuse("a number has more than 64 bits");
}

// With the sign in the lowest bit, so that a short step back is short too.
void Archive::step(std::uint64_t& last, std::uint64_t& value) {
  const std::uint64_t difference = value - last;
  std::uint64_t coded = difference << 1U ^ (0 - (difference >> 63U));
  number(coded);
  value = last += coded >> 1U ^ (0 - (coded & 1U));
}

void Archive::signed_number(std::int64_t& value) {
  std::uint64_t zero = 0;
  auto bits = static_cast<std::uint64_t>(value);
  step(zero, bits);
  value = static_cast<std::int64_t>(bits);
}

void Archive::bytes(std::span<std::byte> data) {
  while (!data.empty()) {
    if (next_ == end_) turn_page();
    const std::size_t count = std::min(data.size(), static_cast<std::size_t>(end_ - next_));
    std::memcpy(restoring_ ? data.data() : next_, restoring_ ? next_ : data.data(), count);
    next_ += count;
    data = data.subspan(count);
  }
}

void Archive::persist_one(double& value) {
  auto bits = std::bit_cast<std::uint64_t>(value);
  number(bits);
  value = std::bit_cast<double>(bits);
}

void Archive::persist_one(std::string& text) {
  std::uint64_t length = text.size();
  number(length);
  if (restoring_) text.clear();
  for (std::uint64_t done = 0; done < length; ++done) {
    if (restoring_) text.push_back(0);
    bytes(std::as_writable_bytes(std::span(&text[done], 1)));
  }
}

void Archive::persist_one(std::vector<bool>& bits) {
  std::uint64_t length = bits.size();
  number(length);
  if (restoring_) bits.clear();
  for (std::uint64_t first = 0; first < length; first += 8) {
    const auto count = static_cast<unsigned>(std::min<std::uint64_t>(8, length - first));
    std::byte packed{};
    for (unsigned bit = 0; bit < count && !restoring_; ++bit)
      packed |= static_cast<std::byte>(bits[first + bit] ? 1U << bit : 0U);
    bytes({&packed, 1});
    for (unsigned bit = 0; bit < count && restoring_; ++bit)
      bits.push_back((packed >> bit & std::byte{1}) != std::byte{});
  }
}

// In the order of the keys, so that equal tables give equal bytes however they are held.
void Archive::entries(std::uint64_t size, const std::function<void(const Entry&)>& for_each,
                      const Entry& store) {
  std::uint64_t count = 0;
  std::uint64_t next_key = 0;
  std::uint64_t last_value = 0;
  const auto pass = [&](std::uint64_t key, std::uint64_t value) {
    std::uint64_t gap = key - next_key;
    number(gap);
    require(gap < size - next_key, "a key lies beyond its table");
    next_key += gap + 1;
    step(last_value, value);
  };
  if (restoring_) {
    for (number(count); count != 0; --count) {
      pass(0, 0);
      store(static_cast<std::uint32_t>(next_key - 1), last_value);
    }
    return;
  }
  bool ascending = true;
  for_each([&, last = std::uint32_t{0}](std::uint32_t key, std::uint64_t) mutable {
    ascending &= std::exchange(last, key) <= key;
    ++count;
  });
  number(count);
  if (ascending) return for_each(pass);
  std::vector<std::pair<std::uint32_t, std::uint64_t>> sorted;
  sorted.reserve(count);
  for_each([&](std::uint32_t key, std::uint64_t value) { sorted.emplace_back(key, value); });
  std::ranges::sort(sorted);
  for (const auto& [key, value] : sorted) pass(key, value);
}

unsigned Archive::section(std::string_view name, unsigned version) {
  std::string found(name);
  std::uint64_t length = name.size();
  number(length);
  if (length == name.size()) bytes(std::as_writable_bytes(std::span(found)));
  if (length != name.size() || found != name)
    refuse(fmt::format("the section {} does not follow it", quote(name)));
  section_ = name;
  unsigned stored = version;
  persist_one(stored);
  if (stored > version) {
    throw InputError(fmt::format("its section {} has version {}, and this program reads up to {}",
                                 quote(name), stored, version));
  }
  return stored;
}

void Archive::refuse(std::string_view what) const {
  const std::string text = fmt::format("in the section {}, {}", quote(section_), what);
  if (!restoring_) throw std::logic_error("cannot save the drive: " + text);
  throw InputError("it does not hold the state of this drive: " + text);
}

void Archive::unsupported(const std::type_info& part, std::string_view role) {
  const std::string name = boost::core::demangle(part.name());
  throw InputError(fmt::format(
      "this drive can have no snapshot: its {}, {}, has no persist() to save its state with", role,
      name));
}

}  // namespace ssdtlm
