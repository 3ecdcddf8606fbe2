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
    if (this->full()) this->set_capacity(std::max<std::size_t>(8, 2 * this->capacity()));
    this->push_back(std::move(element));
  }

  Element pop() {
    Element element = std::move(this->front());
    this->pop_front();
    return element;
  }
};

}  // namespace ssdtlm
