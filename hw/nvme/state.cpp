#include "hw/nvme/state.hpp"

#include <algorithm>
#include <chrono>
#include <variant>

namespace ssdtlm::nvme {

double SharedState::figure(std::string_view figure_name) const {
  const auto& figures = context.statistics.figures();
  const auto found = std::ranges::find(figures, figure_name, &Statistics::Figure::name);
  if (found == figures.end()) return 0;
  const Statistics::Value value =
      found->read(context.event_queue.now() - context.statistics.since());
  if (const auto* whole = std::get_if<std::uint64_t>(&value)) return static_cast<double>(*whole);
  return std::holds_alternative<double>(value) ? std::get<double>(value) : 0;
}

void ControllerState::reset() {
  cc = 0;
  features = Features(profile);
  features.timestamp_offset -= milliseconds();
}

bool ControllerState::offers(CommandSet set) const {
  constexpr std::uint32_t all_command_sets = 6;
  return set == CommandSet::nvm ||
         (set == CommandSet::zoned && bits(cc, 4, 3) == all_command_sets &&
          shared.namespaces.zones().namespaces != 0);
}

Status ControllerState::check_namespace(std::uint32_t nsid) const {
  if (!exists(nsid)) return Status::invalid_namespace;
  return active(nsid) ? Status::success : Status::invalid_field;
}

std::uint64_t ControllerState::milliseconds() const {
  return shared.context.event_queue.now() / std::chrono::milliseconds(1);
}

std::uint64_t ControllerState::timestamp() const {
  constexpr std::uint64_t set_by_host = std::uint64_t{1} << 49U;
  const std::uint64_t now =
      (milliseconds() + features.timestamp_offset) % (std::uint64_t{1} << 48U);
  return now | (features.timestamp_set ? set_by_host : 0);
}

}  // namespace ssdtlm::nvme
