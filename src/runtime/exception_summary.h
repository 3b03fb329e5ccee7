// An exception as text, read from its fields. No managed code runs, so an overridden Message does not show.
#pragma once

#include <string>
#include <vector>

namespace hearth {

class Object;

struct ExceptionSummary {
  std::string type;
  std::string message;
  std::vector<std::string> stack;
};

// The exception, and then its inner ones.
std::vector<ExceptionSummary> summarize(Object* exception);

}  // namespace hearth
