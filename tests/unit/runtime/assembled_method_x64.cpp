#include "assembled_method_x64.h"

#include <list>

#include "fixtures/runtime.h"
#include "runtime/boundary.h"
#include "runtime/code_heap.h"
#include "runtime/faults.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "support/error.h"
#include "types/core_types.h"
#include "types/method_body.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth {
namespace {

class NoBody final : public BodySource {
  MethodBody body(MethodDesc* /*method*/) override { return {}; }
};

i64 runFunction(const std::function<i64()>* function) { return (*function)(); }

void constructWithMessage(Object* exception, String* message) noexcept {
  NamedField<String*>("_message").set(exception, message);
}

void constructWrapper(Object* exception, Object* thrown) noexcept {
  NamedField<Object*>("_wrappedException").set(exception, thrown);
}

void doNothing() noexcept {}

String* describeException() { return newString("text of the exception"); }

}  // namespace

MethodDesc* newTestMethod(std::string_view name) {
  MethodSignature signature;
  signature.returnType = coreType(CoreType::Void);
  return newDynamicMethod(name, coreType(CoreType::Object), signature, std::make_unique<NoBody>());
}

std::string summarize(const std::vector<StackFrame>& frames) {
  std::string text;
  for (const StackFrame& frame : frames) {
    text += fmt::format("{}{}:{}{}", text.empty() ? "" : " ", frame.method->name(), frame.ilOffset,
                        frame.endsEarlierThrow ? " |" : "");
  }
  return text;
}

AssembledMethod::AssembledMethod(MethodDesc* method, CodeKind kind) {
  code_.method = method;
  code_.kind = kind;
  code_.filterFrameOffset = -48;
  emit({0x55, 0x48, 0x89, 0xE5});                                // push rbp; mov rbp, rsp
  emit({0x53, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57});  // push rbx, r12 ... r15
  emit({0x48, 0x83, 0xEC, 72});                                  // sub rsp, 72
}

AssembledMethod& AssembledMethod::region(Region region) {
  code_.regions.push_back(region);
  return *this;
}

AssembledMethod& AssembledMethod::at(u32 ilOffset, u32 region) {
  code_.ranges.push_back({static_cast<u32>(code_.bytes.size()), static_cast<u32>(code_.sites.size()), region});
  code_.sites.push_back({code_.method, ilOffset});
  return *this;
}

AssembledMethod& AssembledMethod::inlined(MethodDesc* callee, u32 ilOffset) {
  code_.sites.push_back({callee, ilOffset, std::exchange(code_.ranges.back().site, code_.sites.size())});
  return *this;
}

AssembledMethod& AssembledMethod::landing(u32 region) {
  landings_[region] = code_.bytes.size();
  return *this;
}

AssembledMethod& AssembledMethod::emit(std::initializer_list<u8> bytes) {
  code_.bytes.insert(code_.bytes.end(), bytes);
  return *this;
}

AssembledMethod& AssembledMethod::load(std::initializer_list<u8> opcode, const void* value) {
  emit(opcode);
  for (int shift = 0; shift < 64; shift += 8) emit({static_cast<u8>(reinterpret_cast<uintptr_t>(value) >> shift)});
  return *this;
}

AssembledMethod& AssembledMethod::branch(u8 opcode, const Routine& routine) {
  code_.relocations.push_back({static_cast<u32>(code_.bytes.size() + 1), -4, Symbol::of(routine)});
  return emit({opcode, 0, 0, 0, 0});
}

AssembledMethod& AssembledMethod::call(const Routine& routine, const void* first, const void* second) {
  return load({0x48, 0xBF}, first).load({0x48, 0xBE}, second).branch(0xE8, routine);  // mov rdi; mov rsi; call
}

AssembledMethod& AssembledMethod::callWithRecord(const Routine& routine) {
  return emit({0x48, 0x89, 0xE7}).branch(0xE8, routine);  // mov rdi, rsp; call
}

AssembledMethod& AssembledMethod::callMethod(const CallTarget* target, const void* first) {
  return load({0x48, 0xBF}, first).load({0x49, 0xBA}, target).emit({0x41, 0xFF, 0x12});  // mov rdi; mov r10; call [r10]
}

AssembledMethod& AssembledMethod::run(std::function<i64()> function) {
  static std::list<std::function<i64()>> functions;
  return call(HEARTH_ROUTINE(runFunction), &functions.emplace_back(std::move(function)));
}

AssembledMethod& AssembledMethod::storeFilterFrame(const void* frame) {
  return load({0x48, 0xB8}, frame).emit({0x48, 0x89, 0x45, 0xD0});  // mov rax; mov [rbp - 48], rax
}

AssembledMethod& AssembledMethod::clobberSavedRegisters() {
  return emit({0x31, 0xDB, 0x45, 0x31, 0xE4, 0x45, 0x31, 0xED, 0x45, 0x31, 0xF6, 0x45, 0x31, 0xFF});  // xor each
}

AssembledMethod& AssembledMethod::readAddress(uintptr_t address) {
  return load({0x48, 0xA1}, reinterpret_cast<const void*>(address));  // mov rax, [address]
}

AssembledMethod& AssembledMethod::epilogue() {
  emit({0x48, 0x83, 0xC4, 72});                                               // add rsp, 72
  return emit({0x41, 0x5F, 0x41, 0x5E, 0x41, 0x5D, 0x41, 0x5C, 0x5B, 0x5D});  // pop r15 ... r12, rbx, rbp
}

AssembledMethod& AssembledMethod::ret() { return epilogue().emit({0xC3}); }

AssembledMethod& AssembledMethod::jumpTo(const Routine& routine) { return epilogue().branch(0xE9, routine); }

const void* AssembledMethod::install() {
  for (CodeRange& range : code_.ranges) {
    if (range.region != kNone) range.landing = landings_.at(range.region);
  }
  code_.instructionBytes = code_.bytes.size();
  return installCode(std::move(code_));
}

MethodDesc* AssembledMethod::finish() {
  MethodDesc* method = code_.method;
  method->code = install();
  return method;
}

void GeneratedCodeTest::SetUp() {
  startRuntime();
  installFaultHandlers();
  previous_ = std::exchange(codeProvider, static_cast<CodeProvider*>(this));
}

const void* GeneratedCodeTest::prepare(MethodDesc* method) {
  if (const auto found = pending.find(method); found != pending.end()) return method->code = found->second();
  if (method->name() == "ToString") return HEARTH_ROUTINE(describeException).address;
  if (method->owner()->name() == "RuntimeWrappedException") return HEARTH_ROUTINE(constructWrapper).address;
  if (method->isConstructor() && method->parameterCount() == 2) return HEARTH_ROUTINE(constructWithMessage).address;
  return HEARTH_ROUTINE(doNothing).address;
}

}  // namespace hearth
