#include "tb/app/serve/served_trace.hpp"

#include <fmt/format.h>

#include "tb/files/command_files.hpp"

namespace ssdtlm {
namespace {

constexpr const char* served_trace_name = "served-trace.csv";

bool begins_as_served_trace(std::string_view start) {
  return start.starts_with("time_ns,device,op,offset,size,fua");
}

}  // namespace

ServedTrace::ServedTrace(const std::filesystem::path& folder, const Namespaces& namespaces)
    : namespaces_(namespaces),
      file_(folder / served_trace_name),
      writer_(
          Registry<OutputFormat>::all().at("native"), {},
          [this](std::string_view text) { file_.write(text); }, namespaces.fdp().handles != 0) {
  refuse_foreign(folder / served_trace_name, begins_as_served_trace);
}

void ServedTrace::add(const Completion& completion) {
  const HostRequest& request = completion.command;
  const std::size_t place = request.id - first_id_;
  if (place >= unwritten_.size()) unwritten_.resize(place + 1);
  unwritten_[place].completed = true;
  if (!is_refusal(request.status)) {
    std::uint32_t space = namespaces_.count();
    while (namespaces_.first_sector(space) > request.drive_sector) --space;
    const bool flush = request.op == HostOp::flush;
    const std::uint64_t sector = request.drive_sector - namespaces_.first_sector(space);
    unwritten_[place].record = {.time = completion.arrival.count(),
                                .offset = flush ? 0 : sector * sector_size,
                                .size = std::uint64_t{request.sectors} * sector_size,
                                .device = space - 1,
                                .op = request.op,
                                .fua = request.fua,
                                .placement = flush ? Placement{} : request.placement};
  }
  while (!unwritten_.empty() && unwritten_.front().completed) write_first();
}

void ServedTrace::write_first() {
  if (std::optional<TraceRecord>& record = unwritten_.front().record) {
    if (!start_) start_ = record->time;
    record->time -= *start_;
    writer_.write(*record, fmt::format("n{}", record->device + 1));
  }
  unwritten_.pop_front();
  ++first_id_;
}

void ServedTrace::commit(OutputSet& set) {
  while (!unwritten_.empty()) write_first();
  writer_.finish();
  file_.commit(set);
}

}  // namespace ssdtlm
