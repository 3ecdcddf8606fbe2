#pragma once

#include <tlm>

namespace ssdtlm {

/// An analysis port that costs a branch while nobody listens.
template <class Event>
class Probe {
 public:
  explicit Probe(const char* name) : port_(name) {}

  void bind(tlm::tlm_analysis_if<Event>& listener) {
    port_.bind(listener);
    heard_ = true;
  }
  void unbind(tlm::tlm_analysis_if<Event>& listener) { port_.unbind(listener); }
  [[nodiscard]] bool heard() const { return heard_; }
  void publish(const Event& event) { port_.write(event); }

 private:
  bool heard_ = false;
  tlm::tlm_analysis_port<Event> port_;
};

}  // namespace ssdtlm
