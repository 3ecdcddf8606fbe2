#include "hw/base/stats/statistics.hpp"

#include <algorithm>
#include <utility>

namespace ssdtlm {
namespace {

double share_of(TimeSum busy, Time elapsed, std::uint32_t units) {
  if (elapsed == Time{}) return 0;
  return static_cast<double>(busy.count()) / 1e3 / (to_ns(elapsed) * units);
}

}  // namespace

Statistics::Figure& Statistics::declare(const std::string& name, std::string_view description) {
  Figure*& figure = by_name_[name];
  if (figure == nullptr) figure = &figures_.emplace_back(Figure{name, description});
  return *figure;
}

std::uint64_t& Statistics::counter(const std::string& name, std::string_view description) {
  Figure& figure = declare(name, description);
  figure.read = [&figure](Time) { return figure.count; };
  return figure.count;
}

TimeSum& Statistics::duration(const std::string& name, std::string_view description) {
  Figure& figure = declare(name, description);
  figure.read = [&figure](Time) { return static_cast<double>(figure.time.count()) / 1e6; };
  return figure.time;
}

TimeSum& Statistics::utilization(const std::string& name, std::string_view description,
                                 std::uint32_t units) {
  Figure& figure = declare(name, description);
  figure.read = [&figure, units](Time elapsed) {
    // Work is booked ahead, so a run that is cut short can have booked more than has elapsed.
    return std::min(1.0, share_of(figure.time, elapsed, units));
  };
  return figure.time;
}

TimeSum& Statistics::share(const std::string& name, std::string_view description,
                           std::function<Time(Time)> ahead) {
  Figure& figure = declare(name, description);
  figure.read = [this, &figure, ahead = std::move(ahead)](Time elapsed) {
    return share_of(figure.time - std::min<TimeSum>(figure.time, ahead(since_ + elapsed)), elapsed,
                    1);
  };
  return figure.time;
}

void Statistics::derived(const std::string& name, std::string_view description,
                         std::function<Value(Time)> read) {
  declare(name, description).read = std::move(read);
}

void Statistics::constant(const std::string& name, std::string_view description,
                          std::uint64_t value) {
  derived(name, description, [value](Time) { return value; });
}

std::vector<std::string> Statistics::warnings() const {
  std::vector<std::string> texts;
  for (const auto& check : checks_) {
    std::string text = check();
    if (!text.empty() && std::ranges::find(texts, text) == texts.end())
      texts.push_back(std::move(text));
  }
  return texts;
}

void Statistics::reset(Time now) {
  since_ = now;
  for (Figure& figure : figures_) {
    figure.count = 0;
    figure.time = {};
  }
}

Statistics::Totals Statistics::totals() const {
  Totals totals;
  for (const Figure& figure : figures_) totals.emplace_back(figure.count, figure.time);
  return totals;
}

void Statistics::restore(const Totals& totals) {
  for (std::size_t index = 0; index < totals.size(); ++index)
    std::tie(figures_[index].count, figures_[index].time) = totals[index];
}

const std::uint64_t& Statistics::count(const std::string& name) const {
  return by_name_.at(name)->count;
}

Statistics::Value Statistics::ratio(std::uint64_t part, std::uint64_t whole) {
  if (whole == 0) return {};
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace ssdtlm
