#include "backends/backend_test.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <csetjmp>
#include <csignal>
#include <cstring>

#include "baseline/baseline.h"
#include "optimizer/host_environment.h"
#include "optimizer/optimizer.h"
#include "support/error.h"
#include "support/near_region.h"

namespace hearth {
namespace {

sigjmp_buf escape;
const u8* failedAt = nullptr;

CompiledCode optimize(const ir::Function& function) {
  static optimizer::Optimizer* const instance = [] {
    optimizer::Environment environment = optimizer::hostEnvironment();
    environment.throwNullReference = HEARTH_THROWING_ROUTINE(failCheck);
    return hearthCreateOptimizer(&environment);
  }();
  optimizer::Outcome outcome = instance->compile(function, nullptr);
  if (!outcome) fatal("the optimizer declined: {}", outcome.failure);
  return std::move(outcome.code);
}

// Every symbol in these tests stands for its own entity.
const u8* load(const CompiledCode& code) {
  u8* memory = NearRegion::allocate(code.bytes.size());
  std::ranges::copy(code.bytes, memory);
  for (const auto& [offset, addend, symbol] : code.relocations) {
    const i64 distance = static_cast<const u8*>(symbol.entity) + addend - (memory + offset);
    HEARTH_CHECK(distance == static_cast<i32>(distance));
    std::memcpy(memory + offset, &distance, sizeof(i32));
  }
  HEARTH_CHECK(mprotect(memory, code.bytes.size(), PROT_READ | PROT_EXEC) == 0);
  return memory;
}

}  // namespace

void failCheck() noexcept {
  failedAt = static_cast<const u8*>(__builtin_return_address(0)) - 1;
  siglongjmp(escape, 1);
}

const u8* failureOf(const std::function<void()>& run) {
  struct sigaction onFault = {};
  struct sigaction before = {};
  onFault.sa_flags = SA_SIGINFO;
  onFault.sa_sigaction = [](int, siginfo_t*, void* context) {
    failedAt = reinterpret_cast<const u8*>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
    siglongjmp(escape, 1);
  };
  sigaction(SIGSEGV, &onFault, &before);
  failedAt = nullptr;
  if (sigsetjmp(escape, 1) == 0) run();
  sigaction(SIGSEGV, &before, nullptr);
  return failedAt;
}

u32 beginSite(Builder& builder) {
  auto& sites = builder.function().sites;
  builder.setSite(static_cast<u32>(sites.size()));
  sites.push_back({.ilOffset = builder.site()});
  return builder.site();
}

const CodeRange& BackendTest::Installed::rangeAt(const u8* instruction) const {
  HEARTH_CHECK(instruction >= address && instruction < address + code.instructionBytes);
  const auto after = std::ranges::upper_bound(code.ranges, instruction - address, {}, &CodeRange::start);
  HEARTH_CHECK(after != code.ranges.begin());
  return *std::prev(after);
}

BackendTest::~BackendTest() {
  for (const auto& [code, address] : installed_) NearRegion::release(const_cast<u8*>(address), code.bytes.size());
}

const BackendTest::Installed& BackendTest::install(const std::vector<Type>& parameters,
                                                   const std::vector<Type>& results,
                                                   const std::function<void(Builder&, Values)>& body) {
  ir::Function function;
  function.name = "test";
  function.results = results;
  Builder builder(function);
  builder.setBlock(builder.newBlock());
  std::vector<Value> values;
  for (const Type type : parameters) values.push_back(builder.parameter(type));
  body(builder, values);
  builder.finish();

  CompiledCode code = GetParam().compile(function);
  const u8* address = load(code);
  return installed_.emplace_back(Installed{std::move(code), address});
}

INSTANTIATE_TEST_SUITE_P(, BackendTest,
                         testing::Values(Backend{"Baseline", baseline::compile}, Backend{"Optimizer", optimize}),
                         [](const auto& instance) { return instance.param.name; });

}  // namespace hearth
