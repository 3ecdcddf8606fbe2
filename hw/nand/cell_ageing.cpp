#include "hw/nand/cell_ageing.hpp"

#include "hw/base/nand_limits.hpp"

namespace ssdtlm {
namespace {

const DurationSetting nand_retention_time{
    {.key = "nand.retention_time",
     .initial = "30d",
     .plain = "off",
     .min = "1us",
     .max = "200d",
     .word = "off",
     .description = "Each such time since a page's program adds its block's bit error rate once "
                    "more. It needs `nand.bit_error_rate`."}};
const CountSetting nand_disturb_reads{
    {.key = "nand.disturb_reads",
     .initial = "100000",
     .plain = "off",
     .min = "1",
     .max = "1000000000000",
     .word = "off",
     .description = "Each so many reads of a block since its erase add its bit error rate once "
                    "more. It needs `nand.bit_error_rate`."}};

}  // namespace

std::unique_ptr<CellAgeing> CellAgeing::from_now_on(const HardwareContext& context) {
  if (!has_bit_errors(context.settings)) return nullptr;
  const Time retention_time = context.settings.get(nand_retention_time);
  const std::uint64_t disturb_reads = context.settings.get(nand_disturb_reads);
  if (retention_time == Time{} && disturb_reads == 0) return nullptr;
  return std::make_unique<CellAgeing>(context, retention_time, disturb_reads);
}

CellAgeing::CellAgeing(const HardwareContext& context, Time retention_time,
                       std::uint64_t disturb_reads)
    : context_(context),
      start_(context.event_queue.now()),
      per_second_(retention_time == Time{} ? 0 : 1 / to_seconds(retention_time)),
      per_read_(disturb_reads == 0 ? 0 : 1 / static_cast<double>(disturb_reads)) {
  if (per_second_ != 0) initial_age_ = initial_data_age(context.settings);
}

CellAgeing::History& CellAgeing::history(PageAddress block) {
  const Geometry& geometry = context_.geometry;
  const std::size_t index =
      std::size_t{block.block} * geometry.planes_per_die + geometry.plane_in_die(block.plane);
  if (index >= blocks_.size()) blocks_.resize(index + 1);
  return blocks_[index];
}

void CellAgeing::sensed(PageAddress page) {
  // The test bench's own reads after a power cut disturb nothing.
  if (!context_.untimed) ++history(page).reads;
}

void CellAgeing::programmed(PageAddress page) {
  if (per_second_ == 0) return;
  History& block = history(page);
  if (block.programmed.empty()) block.old_pages = page.page;
  block.programmed.resize(page.page + 1 - block.old_pages, context_.event_queue.now());
}

double CellAgeing::age_in_seconds(const History& block, std::uint32_t page) const {
  const Time now = context_.event_queue.now();
  if (page >= block.old_pages && page - block.old_pages < block.programmed.size())
    return to_seconds(now - block.programmed[page - block.old_pages]);
  return to_seconds(initial_age_) + to_seconds(now - start_);
}

double CellAgeing::error_factor(PageAddress page) {
  const History& block = history(page);
  return 1 + per_second_ * age_in_seconds(block, page.page) +
         per_read_ * static_cast<double>(block.reads);
}

}  // namespace ssdtlm
