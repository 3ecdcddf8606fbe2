#pragma once

#include <cstdint>
#include <deque>

#include <boost/intrusive/list.hpp>

#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// A node leaves its list with `unlink`, and need not know which that is.
using AgeLink =
    boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

/// The oldest node is at the front.
template <class Node, AgeLink Node::*Link>
using AgeList = boost::intrusive::list<Node, boost::intrusive::member_hook<Node, AgeLink, Link>,
                                       boost::intrusive::constant_time_size<false>>;

/// A list for each translation page, made when the page is first used.
template <class List>
class ListsByPage {
 public:
  explicit ListsByPage(std::uint32_t pages) : index_(pages) {}

  List& at(std::uint32_t page) {
    List*& list = index_.at(page);
    if (list == nullptr) list = &lists_.emplace_back();
    return *list;
  }

  /// Null if the page has none.
  [[nodiscard]] typename List::pointer oldest(std::uint32_t page) const {
    List* list = index_.get(page);
    return list == nullptr || list->empty() ? nullptr : &list->front();
  }

 private:
  AddressTable<List*> index_;
  std::deque<List> lists_;
};

}  // namespace ssdtlm
