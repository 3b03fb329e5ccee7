#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <stdexcept>

#include "optimizer/environment.h"
#include "optimizer/harness.h"
#include "support/near_region.h"

namespace hearth::optimizer::test {
namespace {

sigjmp_buf catcher;
const u8* throwAddress;

template <Thrown kKind>
void jumpBack() {
  throwAddress = static_cast<const u8*>(__builtin_return_address(0)) - 1;
  siglongjmp(catcher, static_cast<int>(kKind));
}

void onFault(int /*signal*/, siginfo_t* /*information*/, void* context) {
  throwAddress = reinterpret_cast<const u8*>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
  siglongjmp(catcher, static_cast<int>(Thrown::Fault));
}

void* moveMemory(void* to, const void* from, size_t bytes) { return std::memmove(to, from, bytes); }
void* fillMemory(void* to, int byte, size_t bytes) { return std::memset(to, byte, bytes); }

void* newArray(void* type, i64 length) {
  static u64 memory[1024];
  fakeHeap.slowAllocations++;
  std::ranges::fill(memory, 0);
  memory[0] = reinterpret_cast<u64>(type);
  memory[1] = length;
  return memory;
}

void* newObject(void* type) { return newArray(type, 0); }

[[clang::preserve_most]] void rememberStore(void* address, void* value) {
  fakeHeap.remembered.emplace_back(address, value);
}

void writeBarrier(void* address, void* value) { rememberStore(address, value); }

}  // namespace

const Routine kThrowNull = routine(jumpBack<Thrown::NullReference>, "throwNull");
const Routine kThrowIndex = routine(jumpBack<Thrown::IndexOutOfRange>, "throwIndex");
FakeHeap fakeHeap;
thread_local gc::AllocationBuffer fakeBuffer;

Optimizer& theOptimizer() {
  static const Environment environment = {
      .cpu = cpuFeatures(),
      .throwNullReference = kThrowNull,
      .moveMemory = routine(moveMemory, "moveMemory"),
      .fillMemory = routine(fillMemory, "fillMemory"),
      .allocationBufferOffset = reinterpret_cast<char*>(&fakeBuffer) - static_cast<char*>(__builtin_thread_pointer()),
      .newObject = routine(newObject, "newObject"),
      .newArray = routine(newArray, "newArray"),
      .barrierTables = {SymbolKind::Global, &fakeHeap.tables, "barrierTables"},
      .rememberStore = {reinterpret_cast<const void*>(rememberStore), "rememberStore"},
      .writeBarrier = routine(writeBarrier, "writeBarrier"),
  };
  static Optimizer* const optimizer = hearthCreateOptimizer(&environment);
  return *optimizer;
}

LoadedCode::LoadedCode(const ir::Function& function) {
  Outcome outcome = theOptimizer().compile(function, &llvmIr_);
  if (!outcome) throw std::runtime_error(outcome.failure + "\n" + llvmIr_);
  code_ = std::move(outcome.code);

  start_ = NearRegion::allocate(size());
  std::ranges::copy(code_.bytes, start_);
  for (const Relocation& relocation : code_.relocations) {
    u8* place = start_ + relocation.offset;
    const auto distance =
        static_cast<i32>(static_cast<const u8*>(relocation.symbol.entity) + relocation.addend - place);
    std::memcpy(place, &distance, sizeof(distance));
  }
  mprotect(start_, size(), PROT_READ | PROT_EXEC);
}

LoadedCode::~LoadedCode() { NearRegion::release(start_, size()); }

const CodeRange& LoadedCode::rangeAt(const u8* address) const {
  return *(std::ranges::upper_bound(code_.ranges, address - start_, {}, &CodeRange::start) - 1);
}

std::string LoadedCode::listing() const {
  return theOptimizer().disassemble(code_, [](const Symbol& symbol) { return std::string(symbol.name); });
}

Thrown LoadedCode::catching(const std::function<void()>& body) {
  struct sigaction action = {};
  struct sigaction previous = {};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &previous);
  const auto thrown = static_cast<Thrown>(sigsetjmp(catcher, 1));
  if (thrown == Thrown::Nothing) body();
  sigaction(SIGSEGV, &previous, nullptr);
  thrownAt_ = throwAddress;
  return thrown;
}

}  // namespace hearth::optimizer::test
