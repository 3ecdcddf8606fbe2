#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {

/// Everything of one family that has registered itself, by `Entry::name`.
template <class Entry>
class Registry {
 public:
  using Entries = std::map<std::string, Entry, std::less<>>;

  static const Entries& all() { return entries(); }

  static std::vector<std::string> names() {
    std::vector<std::string> result;
    for (const auto& [name, entry] : entries()) result.push_back(name);
    return result;
  }

  static const Entry& find(std::string_view name) {
    const auto found = entries().find(name);
    if (found == entries().end()) throw InputError(unknown_choice(name, names()));
    return found->second;
  }

  static void add(Entry entry) {
    const std::string name = entry.name;
    if (!entries().emplace(name, std::move(entry)).second) {
      throw std::logic_error("'" + name + "' is registered twice");
    }
  }

 private:
  // A plugin shares the instance by its symbol. GCC and Clang would name it differently if its
  // type, or that of its function, were the map itself, with the ABI tag of std::string.
  struct Store {
    Entries entries;
  };
  static Store& store() {
    static Store instance;
    return instance;
  }
  static Entries& entries() { return store().entries; }
};

/// A constant of this type at namespace scope adds its entry before `main` starts.
template <class Entry>
struct Registration {
  explicit Registration(Entry entry) { Registry<Entry>::add(std::move(entry)); }
};

/// The usual entry: a named way to make a policy.
template <class Product, class... Arguments>
struct Factory {
  std::string name;
  std::string description;
  std::function<std::unique_ptr<Product>(Arguments...)> make;

  /// A `make` that constructs `Concrete` from the arguments, or from none if it takes none.
  template <class Concrete>
  static std::unique_ptr<Product> construct([[maybe_unused]] Arguments... arguments) {
    if constexpr (std::is_constructible_v<Concrete, Arguments...>) {
      return std::make_unique<Concrete>(std::forward<Arguments>(arguments)...);
    } else {
      return std::make_unique<Concrete>();
    }
  }
};

}  // namespace ssdtlm
