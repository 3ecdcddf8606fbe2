#include "hw/nand/word_line_latches.hpp"

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"

namespace ssdtlm {

void WordLineLatches::take(const OnfiStep& step) {
  if (!loads_page(step.command) && step.command != OnfiCommand::copy_back_program) return;
  const PageAddress at = step.op->address;
  const std::uint32_t pages = step.op->slc ? 1 : pages_;
  const std::size_t place = ops_.size() % pages_;
  const bool follows = place == 0
                           ? at.page % pages == 0
                           : ops_.back()->address == PageAddress{at.plane, at.block, at.page - 1};
  const bool ends = step.command != OnfiCommand::program_page;
  if (!follows || ends != (place + 1 == pages) || place >= pages) {
    throw Fault(fmt::format("broken NAND rule: a program of a part of a word line: {}",
                            geometry_.page_name(at)));
  }
  if (pages > 1) ops_.push_back(step.op);
}

Tenure& WordLineLatches::program_of_page(std::uint32_t page, const Tenure& whole,
                                         OnfiCommand last) {
  part_ = whole;
  part_.steps.assign(ops_.size() / pages_, whole.steps.back());
  for (std::size_t plane = 0; plane < part_.steps.size(); ++plane) {
    part_.steps[plane].command = OnfiCommand::program_plane;
    part_.steps[plane].op = ops_[plane * pages_ + page];
  }
  part_.steps.back().command = last;
  return part_;
}

}  // namespace ssdtlm
