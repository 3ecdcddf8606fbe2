#include "hw/nand/page_registers.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {

void PageRegisters::move_to_cache() {
  if (page_.empty()) throw Fault("broken NAND rule: a cache read with no read before it");
  cache_.swap(page_);
  page_.clear();
  in_cache_read_ = true;
}

void PageRegisters::refuse(const char* part, const Geometry& geometry, PageAddress address) {
  throw Fault(fmt::format("broken NAND rule: {}{} is not in the page register", part,
                          geometry.page_name(address)));
}

}  // namespace ssdtlm
