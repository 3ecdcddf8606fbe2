#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tb/stimulus/trace/parse/cells.hpp"
#include "tb/stimulus/trace/parse/table_layout.hpp"

namespace ssdtlm {

/// Reads the rows of any format that a TableLayout describes.
class TableParser : public LineParser {
 public:
  TableParser(TableLayout layout, const TraceSample& sample, const Settings& settings);

  bool parse(std::string_view line, TraceRecord& record, std::string_view& device) override;
  [[nodiscard]] TimeUnit time_unit() const override { return shape_.time_unit; }
  [[nodiscard]] bool states_time_unit() const override { return shape_.time_unit_stated; }
  [[nodiscard]] bool is_named_by_header() const override { return shape_.named_by_header; }
  [[nodiscard]] bool has_handles() const override { return handle_ || group_; }
  void remark(TraceRemarks& remarks) const override;

 protected:
  [[nodiscard]] const TableShape& shape() const { return shape_; }

  /// Of the row last parsed.
  [[nodiscard]] std::string_view time_text() const { return cells_[time_]; }

 private:
  void check_width() const;
  void read_extent(TraceRecord& record) const;
  [[nodiscard]] PlacementId read_placement_id() const;
  std::string_view read_device();

  TableLayout layout_;
  TableShape shape_;
  Cells cells_;
  std::size_t time_, offset_, size_, op_;
  std::optional<std::size_t> fua_, handle_, group_;
  std::vector<std::pair<std::size_t, bool>> device_columns_;  ///< With whether it is a number.
  std::string device_;
  std::string respelled_number_;
  bool times_look_rounded_ = false;
  std::uint64_t lines_ = 0;
  LineTally left_out_;
};

/// The `make_parser` of a format that is nothing but its layout.
decltype(TraceFormat::make_parser) table_of(TableLayout layout);

}  // namespace ssdtlm
