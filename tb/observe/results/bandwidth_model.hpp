#pragma once

namespace ssdtlm {

/// The analytical model of the Parallel-DFTL paper (§4.1). The defaults are its Table 3.
///
/// Equation 2 has no bus time, and the others average bandwidths, not times, so a drive differs
/// from it: see docs/schemes/parallel-dftl.md.
struct BandwidthModel {
  double hit_ratio = 1;
  double write_ratio = 0;
  double parallelism = 8;
  double read_us = 25;
  double write_us = 200;
  double bus_us = 100;
  double page_bytes = 4096;

  /// Equation 2.
  [[nodiscard]] double translation_us() const {
    return (1 - hit_ratio) * (write_us * write_ratio + read_us);
  }

  /// Equations 1, 3 and 4, in MB/s.
  [[nodiscard]] double page() const { return with_delay(0); }
  [[nodiscard]] double dftl() const { return with_delay(parallelism * translation_us()); }
  [[nodiscard]] double parallel_dftl() const { return with_delay(translation_us()); }

 private:
  [[nodiscard]] double with_delay(double delay_us) const {
    return parallelism * page_bytes *
           (write_ratio / (write_us + bus_us + delay_us) +
            (1 - write_ratio) / (read_us + bus_us + delay_us));
  }
};

}  // namespace ssdtlm
