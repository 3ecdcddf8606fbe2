#pragma once

#include <set>
#include <string>

#include <gmock/gmock.h>

#include "tb/tests/support/run.hpp"

namespace ssdtlm::test {

struct FioJobs : testing::Test, Sandbox {
  /// 12 MiB on one die, where a lone read of 4 KiB takes 100 us and a write 500 us.
  static constexpr const char* drive =
      "tiny ideal nand.t_read=79.52us nand.t_program=479.52us bus.rate=200MT/s --fio=job.fio ";

  Result play(const std::string& job, const std::string& words = "") const {
    write("job.fio", "[global]\nioengine=libaio\ndirect=1\n" + job);
    return simulate(*this, drive + words + " --requests-csv");
  }

  static std::vector<double> column(const Result& result, const std::string& name,
                                    double unit = 1) {
    std::vector<double> values;
    values.reserve(result.rows.size());
    for (const Row& row : result.rows) values.push_back(row.at(name) / unit);
    return values;
  }
  static std::vector<double> sent_us(const Result& result) {
    return column(result, "arrival_ns", 1e3);
  }
  static std::vector<double> offsets_kib(const Result& result) {
    return column(result, "offset", 1024);
  }
  static std::size_t distinct(const std::vector<double>& values) {
    return std::set(values.begin(), values.end()).size();
  }
};

}  // namespace ssdtlm::test
