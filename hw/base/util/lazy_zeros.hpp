#pragma once

#include <cstddef>
#include <cstdlib>
#include <new>

namespace ssdtlm {

/// The allocator for a vector of integers that only grows. Its new elements are zero without having
/// been written, so those that stay untouched take no memory.
template <class Element>
struct LazyZeros {
  using value_type = Element;  // NOLINT(readability-identifier-naming)

  static Element* allocate(std::size_t count) {
    void* memory = std::calloc(count, sizeof(Element));
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<Element*>(memory);
  }
  static void deallocate(Element* memory, std::size_t /*count*/) { std::free(memory); }
  static void construct(Element* /*element*/) {}

  bool operator==(const LazyZeros&) const = default;
};

}  // namespace ssdtlm
