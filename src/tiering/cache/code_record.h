// Compiled code as the payload of an entry:
//
//   the assumptions; the shape of the profile that it counts into; its handlers; its bytes; its relocations; its sites
#pragma once

#include "compiler/importer.h"
#include "tiering/cache/modules.h"

namespace hearth::cache {

struct Draft;
class NameReader;
class NameWriter;

// Fills in the draft's names and payload, and adds to the view's modules. False if something has no name.
bool writeCode(const CompiledCode& code, Imported& imported, NameWriter& names, Draft& draft);

struct Binding {
  Verdict verdict = {};
  const void* code = nullptr;        // if the verdict is Fit
  MethodProfile* profile = nullptr;  // with the limits of the request's hooks
};

// Installs the code if its assumptions hold. The entry's modules must be fit. It runs no managed code.
Binding bindCode(const Entry& entry, const ImportRequest& request, NameReader& names);

}  // namespace hearth::cache
