#pragma once

#include "hw/base/settings/setting.hpp"

namespace ssdtlm {

/// The values of `trace.format`: "auto" and every registered format.
std::vector<std::string> trace_format_choices();

inline const TextSetting trace_file_setting{
    {.key = "trace.file",
     .description = "The trace to replay, plain or compressed; '-' is standard input. With none, "
                    "the generator makes the load."}};

inline const ChoiceSetting trace_format_setting{
    {.key = "trace.format",
     .initial = "auto",
     .choices = trace_format_choices,
     .description = "The trace's format; auto knows it by its content."}};

inline const ChoiceSetting trace_time_unit_setting{
    {.key = "trace.time_unit",
     .initial = "auto",
     .choices = one_of({"auto", "s", "ms", "us", "ns"}),
     .description = "The unit of the trace's times; auto is the one of its header or format."}};

inline const ChoiceSetting trace_spread_setting{
    {.key = "trace.spread",
     .initial = "auto",
     .choices = one_of({"auto", "on", "off"}),
     .description = "Spreads requests that share a whole-numbered time evenly over that unit of "
                    "time; auto does so for formats that record whole seconds."}};

}  // namespace ssdtlm
