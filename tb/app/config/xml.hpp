#pragma once

#include <cstddef>
#include <string>

#include <boost/property_tree/ptree_fwd.hpp>

namespace ssdtlm {

/// The parser recurses, so this also bounds its stack.
inline constexpr std::size_t max_xml_elements = 10'000;

/// The document, as RapidXML reads it for MQSim too: the name in an end tag is not checked. Throws
/// an InputError, which begins with the line if the syntax is at fault.
boost::property_tree::ptree read_xml(const std::string& text);

}  // namespace ssdtlm
