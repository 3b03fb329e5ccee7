// System.Environment: its variables, the processor count and FailFast.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "gc/machine.h"
#include "runtime/crash.h"
#include "runtime/managed_call.h"
#include "runtime/stack_walk.h"
#include "runtime/strings.h"
#include "support/mutex.h"
#include "support/text.h"

namespace hearth::corelib {
namespace {

// Win32 error numbers, which CoreLib reads from errno.
constexpr int kVariableNotFound = 203;
constexpr int kMessageNotFound = 317;

constinit Mutex variablesLock;

// A copy, as on dotnet: changing the C library's variables is not safe while other threads read them.
std::map<std::string, std::string>& variables() {
  [[clang::no_destroy]] static auto all = [] {
    std::map<std::string, std::string> copy;
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view text = *entry;
      if (const size_t equals = text.find('='); equals != std::string_view::npos && equals != 0) {
        copy.emplace(text.substr(0, equals), text.substr(equals + 1));
      }
    }
    return copy;
  }();
  return all;
}

// The value's length, or the room that it needs if the buffer is too small.
u32 getVariable(const char16_t* name, char16_t* buffer, u32 capacity) {
  const LockGuard guard(variablesLock);
  const auto found = variables().find(toUtf8(name));
  if (found == variables().end()) {
    errno = kVariableNotFound;
    return 0;
  }
  const std::u16string value = toUtf16(found->second);
  errno = 0;
  if (value.size() >= capacity) return static_cast<u32>(value.size() + 1);
  std::copy_n(value.c_str(), value.size() + 1, buffer);
  return static_cast<u32>(value.size());
}

Bool32 setVariable(const char16_t* name, const char16_t* value) {
  const LockGuard guard(variablesLock);
  if (value == nullptr) {
    variables().erase(toUtf8(name));
  } else {
    variables()[toUtf8(name)] = toUtf8(value);
  }
  return true;
}

// Terminated "name=value" strings, up to an empty one.
char16_t* copyVariables() {
  std::string text;
  const LockGuard guard(variablesLock);
  for (const auto& [name, value] : variables()) text.append(name).append("=").append(value).push_back('\0');
  const std::u16string block = toUtf16(text);
  auto* copy = new char16_t[block.size() + 1];
  std::copy_n(block.c_str(), block.size() + 1, copy);
  return copy;
}

Bool32 freeVariables(const char16_t* block) noexcept {
  delete[] block;
  return true;
}

i32 processorCount() {
  if (const char* variable = std::getenv("DOTNET_PROCESSOR_COUNT")) {
    const std::string_view text = variable;
    u16 count = 0;
    std::from_chars(text.data(), text.data() + text.size(), count);
    if (count != 0) return count;
  }
  return static_cast<i32>(gc::processorCount());
}

// Win32's error numbers have no texts here, so CoreLib prints the number.
u32 formatMessage(u32 /*flags*/, void* /*source*/, u32 /*error*/, u32 /*language*/, void* /*buffer*/, u32 /*capacity*/,
                  void* /*arguments*/) noexcept {
  errno = kMessageNotFound;
  return 0;
}

constinit CoreLibMethod toString{"System.Object", "ToString"};

std::string describeException(Object* exception) {
  try {
    return toUtf8(toString.callVirtual<String*>(exception));
  } catch (...) {
    return "The exception's ToString failed.";
  }
}

[[noreturn]] void failFast(StackCrawlMarkHandle /*mark*/, const char16_t* message, ObjectHandleOnStack exception,
                           const char16_t* source) {
  if (onCrash != nullptr) onCrash({message != nullptr ? "FailFast: " + toUtf8(message) : "FailFast", exception.get()});
  std::string report = "Process terminated.\n";
  for (const char16_t* line : {source, message}) {
    if (line != nullptr) report += toUtf8(line) + "\n";
  }
  report += formatStack(captureStack());
  if (exception.get() != nullptr) report += describeException(exception.get()) + "\n";
  std::fputs(report.c_str(), stderr);
  std::abort();
}

}  // namespace

HEARTH_BINDINGS(qcall<getVariable>("GetEnvironmentVariableW"), qcall<setVariable>("SetEnvironmentVariableW"),
                qcall<copyVariables>("GetEnvironmentStringsW"), qcall<freeVariables>("FreeEnvironmentStringsW"),
                qcall<processorCount>("Environment_GetProcessorCount"), qcall<failFast>("Environment_FailFast"),
                qcall<formatMessage>("FormatMessageW"))

}  // namespace hearth::corelib
