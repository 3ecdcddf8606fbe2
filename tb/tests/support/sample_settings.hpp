#pragma once

#include "hw/base/settings/setting.hpp"

/// Settings of each kind, so that the tests of their machinery outlive changes to the model's.
namespace ssdtlm::test::sample {

inline const FlagSetting enabled{
    {.key = "sample.enabled", .initial = "false", .description = "A flag."}};
inline const CountSetting lanes{
    {.key = "sample.lanes", .initial = "4", .min = "1", .max = "64", .description = "A count."}};
inline const NumberSetting share{
    {.key = "sample.share", .initial = "0.5", .min = "0", .max = "1", .description = "A|B."}};
inline const ChoiceSetting colour{{.key = "sample.colour",
                                   .initial = "red",
                                   .choices = one_of({"red", "green"}),
                                   .description = "A choice."}};
inline const TextSetting label{{.key = "sample.label", .description = "A text."}};
inline const DurationSetting delay{
    {.key = "sample.timing.delay", .initial = "1us", .max = "1s", .description = "A time."}};
inline const DurationsSetting steps{
    {.key = "sample.timing.steps", .initial = "5us", .description = "Times."}};
inline const SizeSetting room{{.key = "sample.room",
                               .initial = "auto",
                               .min = "512B",
                               .word = "auto",
                               .description = "A size."}};

}  // namespace ssdtlm::test::sample
