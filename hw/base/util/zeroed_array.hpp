#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>
#include <span>
#include <type_traits>

namespace ssdtlm {

/// A large array of zeros, straight from the operating system: what is never touched costs nothing,
/// and huge pages keep random lookups from missing the TLB.
template <class Element>
class ZeroedArray {
  static_assert(std::is_trivially_copyable_v<Element>);

 public:
  ZeroedArray() = default;
  explicit ZeroedArray(std::size_t size) {
    const std::size_t bytes = size * sizeof(Element);
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    elements_ = {static_cast<Element*>(memory), Unmap{bytes}};
  }

  explicit operator bool() const { return elements_ != nullptr; }
  Element& operator[](std::size_t index) const { return elements_.get()[index]; }
  [[nodiscard]] std::span<Element> all() const {
    return {elements_.get(), elements_ ? elements_.get_deleter().bytes / sizeof(Element) : 0};
  }

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(Element* memory) const { munmap(memory, bytes); }
  };

  std::unique_ptr<Element, Unmap> elements_;
};

}  // namespace ssdtlm
