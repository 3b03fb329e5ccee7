// One trip from IL to installed code, in either tier, with the dumps and traces that the options ask for.
#pragma once

#include <chrono>

#include "compiler/importer.h"

namespace hearth {

class Compilation {
 public:
  // Imports the method, and throws what the importer throws.
  explicit Compilation(const ImportRequest& request);

  // Runs the back end, and returns the address of the installed code. The optimizer may decline, which gives null; it
  // needs megabytes of stack.
  const void* finish();

  [[nodiscard]] MethodProfile* profile() const { return imported_.profile; }

 private:
  ImportRequest request_;
  std::chrono::steady_clock::time_point start_;
  bool isDumped_;
  Imported imported_;
};

}  // namespace hearth
