#pragma once

#include <cstdint>

#include "firmware/core/context.hpp"
#include "hw/base/util/address_table.hpp"

namespace ssdtlm {

/// A table in the controller's RAM. The drive is charged its full size and every access, while
/// the simulator stores only the entries in use. Entries start as zero.
template <class Value>
class MeteredTable {
 public:
  MeteredTable(FirmwareContext& context, std::uint32_t size)
      : table_(size), offset_(context.claimed_ram()) {
    context.claim_ram(std::uint64_t{size} * sizeof(Value));
  }

  Value get(Task& task, std::uint32_t key) const {
    task.look_up_at(offset_ + std::uint64_t{key} * sizeof(Value));
    return table_.get(key);
  }

  /// The reference lasts until the next call of `at`.
  Value& at(Task& task, std::uint32_t key) {
    task.look_up_at(offset_ + std::uint64_t{key} * sizeof(Value));
    return table_.at(key);
  }

  /// For sparing the simulator an entry. The caller meters the access.
  [[nodiscard]] bool is_zero(std::uint32_t key) const { return table_.get(key) == Value{}; }
  /// For hints to the simulator, and for an entry whose access the caller has paid for.
  [[nodiscard]] Value peek(std::uint32_t key) const { return table_.get(key); }

  /// For a computed state.
  void preset(std::uint32_t key, Value value) { table_.at(key) = value; }

  void prefetch(std::uint32_t key) const { table_.prefetch(key); }

  void persist(Archive& archive) { archive.table(table_); }

 private:
  AddressTable<Value> table_;
  std::uint64_t offset_;
};

}  // namespace ssdtlm
