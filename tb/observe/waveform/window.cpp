#include "tb/observe/waveform/window.hpp"

#include "hw/base/util/errors.hpp"
#include "hw/base/util/text.hpp"

namespace ssdtlm {

Window Window::parse(std::string_view text) {
  try {
    const std::size_t dots = text.find("..");
    if (dots == std::string_view::npos)
      throw InputError(quote(text) + " is not FROM..TO, such as 1ms..2.5ms");
    Window window;
    if (dots != 0) window.from = Time{parse_quantity(text.substr(0, dots), Dimension::time)};
    if (dots + 2 != text.size())
      window.to = Time{parse_quantity(text.substr(dots + 2), Dimension::time)};
    if (window.to <= window.from) throw InputError(quote(text) + " does not end after it begins");
    return window;
  } catch (const InputError& error) {
    throw InputError(std::string("--window: ") + error.what());
  }
}

}  // namespace ssdtlm
