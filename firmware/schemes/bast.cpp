// BAST: each log block belongs to one data block, and takes its updates in the order of their
// arrival. Scattered writes thrash it, since every further data block costs a merge.

#include "firmware/log_block/log_block_ftl.hpp"

namespace ssdtlm {
namespace {

class BastFtl final : public LogBlockFtl {
 public:
  explicit BastFtl(FirmwareContext& context) : LogBlockFtl(context, {}) {}

 private:
  void update(PageWrite& write) override {
    const auto& own = map_[write.block].own_logs;
    if (!own.empty() && own.front()->full()) merges_.reclaim(*own.front());
    if (own.empty()) {
      if (logs_.exhausted()) merges_.reclaim(*logs_.dedicated().front());
      logs_.open_for(write.block);
    }
    append(*own.front(), write);
  }
};

const Registration<FtlFactory> bast_scheme{
    {"bast", "Log blocks, each dedicated to one data block.", FtlFactory::construct<BastFtl>}};

}  // namespace
}  // namespace ssdtlm
