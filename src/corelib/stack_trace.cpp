// System.Diagnostics.StackTrace. Given each frame's image, token and IL offset, CoreLib reads the PDB by itself.
#include <type_traits>

#include "corelib/bindings.h"
#include "corelib/qcall.h"
#include "metadata/pe_image.h"
#include "runtime/allocation.h"
#include "runtime/code_map.h"
#include "runtime/exception_trace.h"
#include "runtime/reflection_objects.h"
#include "runtime/strings.h"
#include "types/assembly.h"
#include "types/field_desc.h"
#include "types/members.h"
#include "types/method_desc.h"
#include "types/object.h"

namespace hearth::corelib {
namespace {

// Fills the parallel arrays of a StackFrameHelper.
class FrameColumns {
 public:
  FrameColumns(Object* helper, const std::vector<StackFrame>& frames) : helper_(helper), frames_(frames) {}

  Array* add(std::string_view name) const {
    FieldDesc* field = requireField(helper_->methodTable(), name);
    Array* column = newArray(field->type().asMethodTable(), std::ssize(frames_));
    gc::storeReference(helper_->data() + field->offset(), column);
    return column;
  }

  // `valueOf` returns the type of the elements.
  template <typename Function>
  void add(std::string_view name, Function valueOf) const {
    using Element = std::invoke_result_t<Function, const StackFrame&>;
    Array* column = add(name);
    for (size_t i = 0; i < frames_.size(); ++i) {
      const Element value = valueOf(frames_[i]);
      if constexpr (std::is_convertible_v<Element, Object*>) {
        gc::storeReference(column->elements<Element>() + i, value);
      } else {
        column->elements<Element>()[i] = value;
      }
    }
  }

 private:
  Object* helper_;
  const std::vector<StackFrame>& frames_;
};

// Empty for a method that no image describes.
metadata::Blob imageOf(const StackFrame& frame) {
  const metadata::PeImage* image = frame.method->module()->image();
  return image != nullptr && frame.method->kind() == MethodKind::Il ? image->bytes() : metadata::Blob();
}

// Empty unless the assembly was loaded from bytes, together with its PDB.
metadata::Blob symbolsOf(const StackFrame& frame) {
  return imageOf(frame).empty() ? metadata::Blob() : frame.method->module()->image()->symbols();
}

String* pathOf(const StackFrame& frame) {
  const std::string_view path = frame.method->module()->assembly()->path();
  return path.empty() ? nullptr : newString(path);
}

void addSourceColumns(const FrameColumns& columns) {
  using Frame = const StackFrame&;
  // A token of zero tells CoreLib not to look for a PDB.
  columns.add("rgiMethodToken", [](Frame frame) { return imageOf(frame).empty() ? 0 : frame.method->token(); });
  columns.add("rgAssembly", [](Frame frame) { return assemblyObject(frame.method->module()->assembly()); });
  columns.add("rgAssemblyPath", pathOf);
  columns.add("rgLoadedPeAddress", [](Frame frame) { return imageOf(frame).data(); });
  columns.add("rgiLoadedPeSize", [](Frame frame) { return static_cast<i32>(imageOf(frame).size()); });
  columns.add("rgiIsFileLayout", [](Frame /*frame*/) { return true; });
  columns.add("rgInMemoryPdbAddress", [](Frame frame) { return symbolsOf(frame).data(); });
  columns.add("rgiInMemoryPdbSize", [](Frame frame) { return static_cast<i32>(symbolsOf(frame).size()); });
  for (const char* name : {"rgFilename", "rgiLineNumber", "rgiColumnNumber"}) columns.add(name);
}

void getStackFrames(ObjectHandleOnStack helper, Bool32 needsFileInfo, ObjectHandleOnStack exception) {
  static constinit NamedField<i32> frameCount("iFrameCount");
  const std::vector<StackFrame> frames =
      exception.get() != nullptr ? framesOfTrace(traceOf(exception.get())) : captureStack();

  using Frame = const StackFrame&;
  const FrameColumns columns(helper.get(), frames);
  static constinit NamedField<Object*> keptAlive("dynamicMethods");
  if (exception.get() != nullptr) keptAlive.set(helper.get(), traceOf(exception.get()));
  columns.add("rgMethodHandle", [](Frame frame) { return frame.method; });
  columns.add("rgiOffset", [](Frame frame) { return frame.nativeOffset; });
  columns.add("rgiILOffset", [](Frame frame) { return frame.ilOffset; });
  columns.add("rgiLastFrameFromForeignExceptionStackTrace", [](Frame frame) { return frame.endsEarlierThrow; });
  if (needsFileInfo) addSourceColumns(columns);
  frameCount.set(helper.get(), static_cast<i32>(frames.size()));
}

MethodDesc* methodOfCode(const void* pc) noexcept {
  const CodeInfo* code = findCode(pc);
  return code != nullptr ? code->method() : nullptr;
}

}  // namespace

HEARTH_BINDINGS(qcall<getStackFrames>("StackTrace_GetStackFramesInternal"),
                qcall<methodOfCode>("StackFrame_GetMethodDescFromNativeIP"))

}  // namespace hearth::corelib
