#include <charconv>

#include <fmt/format.h>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"
#include "tb/app/cli/command.hpp"
#include "tb/observe/results/bandwidth_model.hpp"

namespace ssdtlm {
namespace {

double model_operand(const Arguments& arguments, const std::string& name, double least,
                     double most) {
  const std::string& text = arguments.operand(name);
  const char* end = text.data() + text.size();
  double value = 0;
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || !(value >= least && value <= most)) {
    throw InputError(
        fmt::format("{}: {} is no number from {} to {}", name, quote(text), least, most));
  }
  return value;
}

ExitStatus print_bandwidth_model(const Arguments& arguments) {
  const BandwidthModel model{.hit_ratio = model_operand(arguments, "HIT_RATIO", 0, 1),
                             .write_ratio = model_operand(arguments, "WRITE_RATIO", 0, 1),
                             .parallelism = model_operand(arguments, "DIES", 1, 16384)};
  fmt::print("page           {:.1f} MB/s\ndftl           {:.1f} MB/s\nparallel-dftl  {:.1f} MB/s\n",
             model.page(), model.dftl(), model.parallel_dftl());
  return exit_done;
}

const Registration<Command> bandwidth_model_registration{
    {.name = "bandwidth-model",
     .description = "Evaluate the Parallel-DFTL paper's equations, with the flash of its Table 3.",
     .operands = {"HIT_RATIO", "WRITE_RATIO", "DIES"},
     .examples = {"ssdtlm bandwidth-model 0.9 0.2 8"},
     .run = print_bandwidth_model}};

}  // namespace
}  // namespace ssdtlm
