#pragma once

#include <deque>
#include <vector>

#include <tlm>

namespace ssdtlm {

/// Makes a TLM extension of a plain struct, which firmware can use without SystemC.
template <class Body>
struct Extension : tlm::tlm_extension<Extension<Body>>, Body {
  [[nodiscard]] tlm::tlm_extension_base* clone() const override { return new Extension(*this); }
  void copy_from(const tlm::tlm_extension_base& other) override {
    static_cast<Body&>(*this) = static_cast<const Extension&>(other);
  }
};

/// A generic payload with its extension built in, so that reaching either from the other is free.
template <class Body>
struct Payload : tlm::tlm_generic_payload, Extension<Body> {
  Payload() { set_extension(static_cast<Extension<Body>*>(this)); }
  Payload(const Payload&) = delete;
  Payload& operator=(const Payload&) = delete;
  ~Payload() override { clear_extension<Extension<Body>>(); }
};

/// The protocol type of the sockets that carry `Body`. Only sockets of one type bind to each other.
template <class Body>
struct Protocol {
  using tlm_payload_type = Payload<Body>;
  using tlm_phase_type = tlm::tlm_phase;
};

/// A memory manager. A payload returns to it at its last `release()`, and keeps its fields.
template <class Pooled>
class PayloadPool : public tlm::tlm_mm_interface {
 public:
  /// The arguments construct a payload if none is free.
  template <class... Arguments>
  Pooled& acquire(Arguments&... arguments) {
    if (free_.empty()) {
      free_.push_back(&all_.emplace_back(arguments...));
      free_.back()->set_mm(this);
    }
    Pooled& payload = *free_.back();
    free_.pop_back();
    payload.acquire();
    return payload;
  }

  void free(tlm::tlm_generic_payload* payload) override {
    free_.push_back(static_cast<Pooled*>(payload));
  }

  template <class Visit>
  void for_each_in_use(Visit visit) const {
    for (const Pooled& payload : all_) {
      if (payload.get_ref_count() > 0) visit(payload);
    }
  }
  template <class Visit>
  void for_each_in_use(Visit visit) {
    for (Pooled& payload : all_) {
      if (payload.get_ref_count() > 0) visit(payload);
    }
  }

 private:
  std::deque<Pooled> all_;
  std::vector<Pooled*> free_;
};

}  // namespace ssdtlm
