#include "tb/observe/results/requests_csv.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include "tb/observe/command_words.hpp"

namespace ssdtlm {
namespace {

constexpr std::string_view first_columns = "id,op,offset,size,arrival_ns,latency_ns";

template <class Visit>
void for_each_blamed_account(Visit visit) {
  for (std::size_t number = 0; number < stage_names.size(); ++number) {
    const auto stage = static_cast<Stage>(number);
    for (std::size_t traffic_class = 0;
         is_split_by_class(stage) && traffic_class < traffic_class_names.size(); ++traffic_class)
      visit(Account(stage, static_cast<TrafficClass>(traffic_class)));
  }
}

}  // namespace

RequestsCsv::RequestsCsv(const std::filesystem::path& path) : file_(path) {
  file_.write(first_columns);
  for (const std::string_view stage : stage_names) file_.write(fmt::format(",stage_{}_ns", stage));
  file_.write(",flow,failed");
  for_each_blamed_account([&](Account account) {
    file_.write(fmt::format(",{}_for_{}_ns", stage_names[raw(account.stage())],
                            traffic_class_names[raw(account.traffic_class())]));
  });
  for (const std::string_view cause : root_cause_names)
    file_.write(fmt::format(",root_{}_ns", cause));
  file_.write(",status,handle\n");
}

bool RequestsCsv::begins_as_one(std::string_view start) { return start.starts_with(first_columns); }

void RequestsCsv::completed(const Completion& completion) {
  const HostRequest& command = completion.command;
  fmt::memory_buffer row;
  const auto add_time = [&](Time time) {
    if (time == Time{}) return row.append(std::string_view(",0.000"));
    fmt::format_to(fmt::appender(row), FMT_COMPILE(",{}.{:03}"), time.count() / 1000,
                   time.count() % 1000);
  };
  fmt::format_to(fmt::appender(row), FMT_COMPILE("{},{},{},{}"), command.id, op_word(command),
                 offset_of(command), size_of(command));
  add_time(completion.arrival);
  add_time(completion.latency);
  for (std::size_t stage = 0; stage < stage_names.size(); ++stage)
    add_time(completion.stages.total(static_cast<Stage>(stage)));
  fmt::format_to(fmt::appender(row), FMT_COMPILE(",{},{:d}"), command.queue,
                 command.status != CommandStatus::success);
  for_each_blamed_account([&](Account account) { add_time(completion.stages.of(account)); });
  for (const Time time : completion.roots) add_time(time);
  fmt::format_to(fmt::appender(row), FMT_COMPILE(",{},{}\n"), raw(command.status),
                 command.placement.id.handle);

  const std::size_t place = command.id - next_id_;
  if (place >= early_rows_.size()) early_rows_.resize(place + 1);
  early_rows_[place].emplace(row.data(), command.measured ? row.size() : 0);
  for (; !early_rows_.empty() && early_rows_.front(); early_rows_.pop_front(), ++next_id_) {
    file_.write(*early_rows_.front());
  }
}

void RequestsCsv::commit(OutputSet& set) {
  for (const auto& row : early_rows_) file_.write(row.value_or(""));
  file_.commit(set);
}

}  // namespace ssdtlm
