// Gives a method its first code: a native routine, code from the cache, baseline code, or, when that is forced,
// optimized code.
#pragma once

#include "compiler/importer.h"

namespace hearth {

namespace cache {
struct Binding;
}

class FirstCall {
 public:
  explicit FirstCall(MethodDesc* method);

  // For a thread that is making the call. Returns the code, and throws if the method cannot run.
  const void* prepare();

  // For another thread, before any call. It takes code from the cache only, and does nothing that the program could
  // see. False if that may succeed later.
  bool prepareAhead();

 private:
  cache::Binding bind(const ImportRequest& request, bool& isWaiting) const;
  const void* bindOptimized();
  const void* bindBaseline();
  const void* compile();
  const void* publishBaseline(const void* code, MethodProfile* profile);

  MethodDesc* method_;
  u64 key_;
  ImportRequest baseline_;
  bool isAhead_ = false;
  bool isOptimizedCodeWaiting_ = false;
  bool isBaselineCodeWaiting_ = false;
};

}  // namespace hearth
