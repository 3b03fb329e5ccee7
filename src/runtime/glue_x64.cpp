#include "runtime/glue_x64.h"

#include <cstdio>
#include <cstring>

#include "runtime/code_thread_state.h"
#include "runtime/managed_call.h"
#include "support/error.h"

namespace hearth {

extern "C" void hearthCallFromFault();

constinit thread_local CodeThreadState codeThreadState = {};

// The offsets that glue_x64.S names.
static_assert(offsetof(CodeThreadState, tailCall.code) == 24);
static_assert(offsetof(CodeThreadState, tailCall.target) == 32);
static_assert(offsetof(CodeThreadState, tailCall.wordCount) == 40);
static_assert(offsetof(CodeThreadState, tailCall.words) == 48);
static_assert(offsetof(ManagedCall, integers) == 0);
static_assert(offsetof(ManagedCall, floats) == 128);
static_assert(offsetof(ManagedCall, integerResults) == 192);
static_assert(offsetof(ManagedCall, floatResults) == 208);
static_assert(offsetof(ManagedCall, integerCount) == 224);

namespace {

// lea r10, [rip + distance]; jmp [r10]; int3 ...
constexpr u8 kEntryThunk[kEntryThunkSize] = {0x4C, 0x8D, 0x15, 0,    0,    0,    0,    0x41,
                                             0xFF, 0x22, 0xCC, 0xCC, 0xCC, 0xCC, 0xCC, 0xCC};
constexpr size_t kDistanceOffset = 3;
constexpr size_t kLeaSize = 7;

}  // namespace

void writeEntryThunk(u8* bytes, const u8* thunk, const CallTarget* target) {
  const i64 distance = reinterpret_cast<const u8*>(target) - (thunk + kLeaSize);
  const auto field = static_cast<i32>(distance);
  HEARTH_CHECK(field == distance);
  std::memcpy(bytes, kEntryThunk, sizeof kEntryThunk);
  std::memcpy(bytes + kDistanceOffset, &field, sizeof field);
}

CallTarget* targetOfEntryThunk(const u8* thunk) {
  if (reinterpret_cast<uintptr_t>(thunk) % kEntryThunkSize != 0 || thunk[0] != kEntryThunk[0]) return nullptr;
  i32 distance = 0;
  std::memcpy(&distance, thunk + kDistanceOffset, sizeof distance);
  return reinterpret_cast<CallTarget*>(const_cast<u8*>(thunk + kLeaSize + distance));
}

void SignalContext::redirectTo(const void* function) {
  // A return address is looked up one byte back.
  registers_[REG_RDI] = registers_[REG_RIP] + 1;
  registers_[REG_RSI] = reinterpret_cast<greg_t>(function);
  registers_[REG_RIP] = reinterpret_cast<greg_t>(&hearthCallFromFault);
}

void SignalContext::printRegisters() const {
  // In the order of `gregs`.
  static constexpr const char* kNames[] = {"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
                                           "rdi", "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp"};
  for (size_t i = 0; i < std::size(kNames); ++i) {
    fmt::print(stderr, "   {:>3} {:016x}{}", kNames[i], static_cast<u64>(registers_[i]), i % 4 == 3 ? "\n" : "");
  }
}

}  // namespace hearth
