#include "hw/flash_controller/word_lines.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {

FlashOp* WordLines::add(FlashOp& op) {
  const PageAddress at = op.address;
  const auto in_block = [&](const FlashOp* other) {
    return other->address.plane == at.plane && other->address.block == at.block;
  };
  std::uint32_t expected = at.page - at.page % pages_;
  bool in_order = true;
  for (const FlashOp* earlier : partial_) {
    if (in_block(earlier)) in_order &= earlier->address.page == expected++;
  }
  if (!in_order || at.page != expected) {
    throw Fault(fmt::format("broken NAND rule: a program of a part of a word line: {}",
                            geometry_.page_name(at)));
  }
  partial_.push_back(&op);
  if (at.page % pages_ != pages_ - 1) return nullptr;
  std::ranges::copy_if(partial_, std::back_inserter(whole_), in_block);
  std::erase_if(partial_, in_block);
  return whole_[whole_.size() - pages_];
}

void WordLines::insert_upper_pages(OpGroup& group) {
  for (auto page = group.ops.begin(); page != group.ops.end();) {
    const auto line = std::ranges::find(whole_, *page);
    page = group.ops.insert(page + 1, line + 1, line + pages_) + (pages_ - 1);
    whole_.erase(line, line + pages_);
  }
}

Time WordLines::oldest_wait() const {
  Time oldest = Time::max();
  for (const std::vector<FlashOp*>* pages : {&partial_, &whole_}) {
    for (const FlashOp* op : *pages) oldest = std::min(oldest, op->breakdown.clock());
  }
  return oldest;
}

}  // namespace ssdtlm
