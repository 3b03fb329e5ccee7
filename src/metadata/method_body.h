#pragma once

#include <vector>

#include "metadata/blob_reader.h"
#include "metadata/token.h"

namespace hearth::metadata {

struct ExceptionClause {
  enum class Kind : u32 { Catch = 0, Filter = 1, Finally = 2, Fault = 4 };

  Kind kind;
  u32 tryOffset;
  u32 tryLength;
  u32 handlerOffset;
  u32 handlerLength;
  u32 classTokenOrFilterOffset;
};

// ECMA-335 II.25.4. Whether the clauses fit the code is for the importer to check.
struct MethodBody {
  Blob il;
  u32 maxStack = 0;
  Token localsSignature = 0;  // a StandAloneSig, or 0
  bool initLocals = false;
  std::vector<ExceptionClause> clauses;
};

// `bytes` starts at the method's header, and may go on past its end. Raises BadImageFormat.
MethodBody readMethodBody(Blob bytes);

// Appends the clauses of the data sections that follow a method's code.
void readExceptionSections(Blob bytes, std::vector<ExceptionClause>& clauses);

}  // namespace hearth::metadata
