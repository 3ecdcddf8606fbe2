#include "tb/check/scoreboard/stamps_of_data.hpp"

#include <array>

#include <xxhash.h>

#include "hw/base/util/units.hpp"
#include "tb/check/scoreboard/stamps.hpp"

namespace ssdtlm {

std::uint64_t stamp_in(const Data& sector) {
  if (sector.shared_bytes() == nullptr) return sector.run_start();
  std::array<std::byte, sector_size> bytes{};
  sector.read_bytes(0, bytes);
  if (bytes == decltype(bytes){}) return 0;
  return Stamps::of_hash(XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace ssdtlm
