// One trip from IL to installed code, in either tier, with the dumps and traces that the options ask for.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "compiler/importer.h"

namespace hearth {

// For traces: the method, the part of it and the tier.
std::string titleOf(const ImportRequest& request);

// Whether the options ask to see its code, which then does not come from the cache.
bool isDumped(MethodDesc* method);

class Compilation {
 public:
  // Imports the method, and throws what the importer throws. Code that can be cached relies on no more than the
  // cache can check, whatever the request allows.
  explicit Compilation(const ImportRequest& request);

  // Runs the back end, and offers the result to the cache. The optimizer may decline, which gives nothing; it needs
  // megabytes of stack.
  std::optional<CompiledCode> generate();

  // The same, and returns the address of the installed code, or null.
  const void* finish();

  [[nodiscard]] MethodProfile* profile() const { return imported_.profile; }

 private:
  ImportRequest request_;
  u64 cacheKey_;
  std::chrono::steady_clock::time_point start_;
  bool isDumped_;
  Imported imported_;
};

}  // namespace hearth
