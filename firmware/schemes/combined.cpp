// Across-FTL's layout over S-FTL's compressed cache, with Parallel-DFTL's queues.

#include "firmware/page_mapped/map_design.hpp"

namespace ssdtlm {
namespace {

const Registration<FtlFactory> combined_scheme{
    {"combined", "across, s-ftl and parallel-dftl in one.", [](FirmwareContext& context) {
       return compose_page_mapped(context, {.layout = "across",
                                            .store = "page-cache",
                                            .scheduling = "multi-queue",
                                            .collects_as_dftl = false});
     }}};

}  // namespace
}  // namespace ssdtlm
