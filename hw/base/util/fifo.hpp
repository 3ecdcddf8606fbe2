#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include <boost/circular_buffer.hpp>

namespace ssdtlm {

/// A queue that allocates only when it outgrows every earlier length.
template <class Element>
class Fifo : public boost::circular_buffer<Element> {
 public:
  Fifo() = default;

  void push(Element element) {
    if (this->full()) grow();
    this->push_back(std::move(element));
  }

  Element pop() {
    Element element = std::move(this->front());
    this->pop_front();
    return element;
  }

 private:
  [[gnu::noinline]] void grow() {
    this->set_capacity(std::max<std::size_t>(8, 2 * this->capacity()));
  }
};

}  // namespace ssdtlm
