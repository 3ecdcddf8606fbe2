#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <vector>

namespace ssdtlm {

struct PageAddress;

/// The state of a drive at rest, on its way into a snapshot or out of one. A part describes its
/// state once for both ways, in `persist(Archive&)`; it is restored just after its construction.
///
/// What a `persist` writes is a stored format (docs/snapshots.md): to change it, raise the version
/// of its section, and go on reading the older ones.
class Archive {
 public:
  virtual ~Archive() = default;

  [[nodiscard]] bool restoring() const { return restoring_; }

  /// Begins a part's state. Returns the version that it is stored in, which is at most `version`.
  unsigned section(std::string_view name, unsigned version = 1);

  /// Integers, enumerations, flags, doubles, strings, what has a `persist`, and vectors of these.
  template <class... Values>
  void operator()(Values&... values) {
    (persist_one(values), ...);
  }

  /// A vector, deque or Fifo of any length, with `each(element)`. It grows only as it is read.
  template <class List, class Each>
  void list(List& elements, Each each) {
    std::uint64_t length = elements.size();
    number(length);
    if (!restoring_) {
      for (auto& element : elements) each(element);
      return;
    }
    for (elements.clear(); length != 0; --length) {
      if constexpr (requires { elements.push({}); }) {
        elements.push({});
      } else {
        elements.emplace_back();
      }
      each(elements.back());
    }
  }

  /// An AddressTable of unsigned integers.
  template <class Table>
  void table(Table& values) {
    using Value = decltype(values.get(0));
    entries(
        values.size(), [&](const Entry& visit) { values.for_each(visit); },
        [&](std::uint32_t key, std::uint64_t value) { values.at(key) = narrowed<Value>(value); });
  }

  /// A number that is often near `last`, which then becomes it.
  void step(std::uint64_t& last, std::uint64_t& value);
  void bytes(std::span<std::byte> data);

  /// Refuses a snapshot whose contents contradict each other or the drive.
  void require(bool holds, const char* what) const {
    if (!holds) refuse(what);
  }
  /// For a part that has no `persist` of its own. `role` is what the drive uses it for.
  [[noreturn]] static void unsupported(const std::type_info& part, std::string_view role);

  /// For a migration, once the dies are restored: gives a page the words in its spare area that an
  /// older version did not store.
  std::function<void(const PageAddress&, std::span<const std::uint32_t>)> amend_oob;

 protected:
  explicit Archive(bool restoring) : restoring_(restoring) {}

  /// The bytes before `next_` are done with: sets both ends of more, or of room for more.
  virtual void turn_page() = 0;

  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;

 private:
  using Entry = std::function<void(std::uint32_t key, std::uint64_t value)>;

  void number(std::uint64_t& value);
  void signed_number(std::int64_t& value);
  void entries(std::uint64_t size, const std::function<void(const Entry&)>& for_each,
               const Entry& store);
  [[noreturn]] void refuse(std::string_view what) const;

  template <class Narrow, class Wide>
  [[nodiscard]] Narrow narrowed(Wide value) const {
    require(static_cast<Wide>(static_cast<Narrow>(value)) == value, "a number is out of range");
    return static_cast<Narrow>(value);
  }

  void persist_one(double& value);
  void persist_one(std::string& text);
  void persist_one(std::vector<bool>& bits);

  template <class Value>
  void persist_one(Value& value) {
    if constexpr (requires { value.persist(*this); }) {
      value.persist(*this);
    } else if constexpr (std::is_enum_v<Value>) {
      auto plain = static_cast<std::underlying_type_t<Value>>(value);
      persist_one(plain);
      value = static_cast<Value>(plain);
    } else if constexpr (std::is_unsigned_v<Value>) {
      std::uint64_t wide = value;
      number(wide);
      value = narrowed<Value>(wide);
    } else if constexpr (std::is_integral_v<Value>) {
      std::int64_t wide = value;
      signed_number(wide);
      value = narrowed<Value>(wide);
    } else {
      list(value, [this](auto& element) { this->persist_one(element); });
    }
  }

  bool restoring_;
  std::string section_;
};

}  // namespace ssdtlm
