#include "hw/flash_controller/error_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "hw/base/nand_limits.hpp"

namespace ssdtlm {
namespace {

const NumberSetting nand_error_growth{
    {.key = "nand.error_growth",
     .initial = "100",
     .min = "1",
     .max = "1e12",
     .description =
         "The factor by which that rate grows over `nand.endurance` erases, geometrically."}};
const CountSetting nand_initial_erases{
    {.key = "nand.initial_erases",
     .initial = "0",
     .max = "100000000",
     .description =
         "Erases that every block has had before the run, for the error rate of a worn drive."}};
const NumberSetting nand_slc_error_factor{
    {.key = "nand.slc_error_factor",
     .initial = "0.01",
     .min = "0",
     .max = "1",
     .description = "Multiplies the bit error rate of a block in SLC mode."}};
const NumberSetting nand_retry_gain{
    {.key = "nand.retry_gain",
     .initial = "0.5",
     .min = "0",
     .max = "1",
     .description =
         "Each read retry, with better reference voltages, multiplies the error rate by this."}};
const CountSetting ecc_correctable_bits{
    {.key = "ecc.correctable_bits",
     .initial = "240",
     .max = "100000",
     .description = "Bit errors that the code corrects in one codeword."}};

/// P(X > most) for X of Binomial(trials, rate).
double binomial_tail(double trials, double rate, std::uint32_t most) {
  if (rate <= 0 || most >= trials) return 0;
  double log_term = trials * std::log1p(-rate);
  double within = std::exp(log_term);
  for (std::uint32_t errors = 0; errors < most; ++errors) {
    log_term += std::log((trials - errors) / (errors + 1) * rate / (1 - rate));
    within += std::exp(log_term);
  }
  return std::max(0.0, 1 - within);
}

/// To 13 binary digits, so that rates that creep up with time share their tails.
double coarse(double rate) {
  constexpr std::uint64_t last_kept = std::uint64_t{1} << 40U;
  return std::bit_cast<double>((std::bit_cast<std::uint64_t>(rate) + last_kept / 2) & -last_kept);
}

}  // namespace

ErrorModel::ErrorModel(const Settings& settings, std::uint32_t codeword_bytes)
    : fresh_rate_(fresh_bit_error_rate(settings)), bits_(8.0 * codeword_bytes) {
  if (error_free()) return;
  growth_ = settings.get(nand_error_growth);
  slc_factor_ = settings.get(nand_slc_error_factor);
  retry_gain_ = settings.get(nand_retry_gain);
  endurance_ = rated_endurance(settings);
  initial_erases_ = settings.get32(nand_initial_erases);
  correctable_ = settings.get32(ecc_correctable_bits);
}

double ErrorModel::failure_chance(const FlashOp& read, CellCondition cells) {
  constexpr double pure_noise = 0.5;
  const double worn = std::min(
      pure_noise, fresh_rate_ * std::pow(growth_, (initial_erases_ + cells.erases) / endurance_));
  const double stored = worn * cells.ageing * (read.slc ? slc_factor_ : 1);
  double rate = std::min(pure_noise, stored * (1 + read.slots.front().spare.copy_backs)) *
                std::pow(retry_gain_, read.retries);
  if (cells.ageing != 1) rate = coarse(rate);
  const auto [known, is_new] = known_.try_emplace(std::bit_cast<std::uint64_t>(rate));
  if (is_new) known->second = binomial_tail(bits_, rate, correctable_);
  return known->second;
}

}  // namespace ssdtlm
