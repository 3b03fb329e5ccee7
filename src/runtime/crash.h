// The two ways in which a program ends its own process abnormally: an unhandled exception, and FailFast.
#pragma once

#include <string>

namespace hearth {

class Object;

struct Crash {
  std::string reason;
  Object* exception = nullptr;
};

// Called on the crashing thread while it is running, before any handler or finally block.
inline void (*onCrash)(const Crash& crash) noexcept = nullptr;

}  // namespace hearth
