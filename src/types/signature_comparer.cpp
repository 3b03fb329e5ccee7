#include "types/signature_comparer.h"

#include <algorithm>

#include "types/core_types.h"
#include "types/method_table.h"
#include "types/module.h"
#include "types/signature_decoder.h"

namespace hearth {
namespace {

using metadata::SignatureReader;
using metadata::Table;
using metadata::Token;

// A position in a signature. After a mismatch it is somewhere in the middle.
struct Cursor {
  SignatureReader reader;
  const SignatureScope& scope;

  const metadata::Metadata& metadata() const { return scope.module->metadata(); }
  bool atSubstitutedVariable() const {
    return reader.peekElementType() == ElementType::Var && (scope.outer != nullptr || !scope.arguments.empty());
  }

  TypeHandle readArgument() {
    const u32 index = reader.readCompressed();
    if (index >= scope.arguments.size()) metadata::raiseBadImage("a generic parameter is out of range");
    return scope.arguments[index];
  }

  Cursor readArgumentSignature() {
    Cursor argument{SignatureReader(scope.argumentSignatures), *scope.outer};
    for (u32 index = reader.readCompressed(); index > 0; --index) argument.reader.skipType();
    return argument;
  }
};

// Names are compared first, so that an assembly is loaded only to tell namesakes apart.
bool tokensMatch(Module* firstModule, Token first, Module* secondModule, Token second) {
  if (firstModule == secondModule && first == second) return true;
  if (metadata::tableOf(first) == Table::TypeSpec || metadata::tableOf(second) == Table::TypeSpec) return false;
  return firstModule->metadata().typeNameOf(first) == secondModule->metadata().typeNameOf(second) &&
         firstModule->locateType(first) == secondModule->locateType(second);
}

bool matchesHandle(Cursor& cursor, TypeHandle type, u32 depth) {
  metadata::checkSignatureDepth(depth);
  SignatureReader& reader = cursor.reader;
  reader.skipModifiers();
  if (reader.peekElementType() == ElementType::FnPtr) {
    return type.isFunctionPointer() &&
           SignatureDecoder(cursor.scope.module, {cursor.scope.arguments, {}}).readType(reader) == type;
  }
  const MethodTable* table = type.asMethodTable();
  const auto readDefinition = [&] {
    return table != nullptr && !table->isArray() &&
           tokensMatch(cursor.scope.module, reader.readTypeToken(), table->module(), table->token());
  };
  switch (const ElementType kind = reader.readElementType()) {
    case ElementType::Var: return !cursor.scope.arguments.empty() && cursor.readArgument() == type;
    case ElementType::MVar: return false;
    case ElementType::Class:
    case ElementType::ValueType: return readDefinition();
    case ElementType::GenericInst:
      reader.skip(1);
      return readDefinition() && reader.readCount() == table->instantiation().size() &&
             std::ranges::all_of(table->instantiation(),
                                 [&](TypeHandle argument) { return matchesHandle(cursor, argument, depth + 1); });
    case ElementType::Ptr:
    case ElementType::ByRef:
    case ElementType::SzArray:
    case ElementType::Array:
      return type.elementType() == kind && matchesHandle(cursor, type.element(), depth + 1) &&
             (kind != ElementType::Array || reader.readArrayShape() == table->rank());
    default: return type == primitiveType(kind);
  }
}

bool methodsMatch(Cursor& first, Cursor& second, u32 depth);

bool typesMatch(Cursor& first, Cursor& second, u32 depth) {
  metadata::checkSignatureDepth(depth);
  if (first.atSubstitutedVariable()) {
    first.reader.skip(1);
    if (first.scope.outer != nullptr) {
      Cursor argument = first.readArgumentSignature();
      return typesMatch(argument, second, depth);
    }
    const ElementType other = second.reader.peekElementType();
    return other != ElementType::RequiredModifier && other != ElementType::OptionalModifier &&
           matchesHandle(second, first.readArgument(), depth);
  }
  if (second.atSubstitutedVariable()) return typesMatch(second, first, depth);

  const auto nextTypesMatch = [&] { return typesMatch(first, second, depth + 1); };
  const auto nextTokensMatch = [&] {
    const Token firstToken = first.reader.readTypeToken();
    const Token secondToken = second.reader.readTypeToken();
    if (metadata::tableOf(firstToken) != Table::TypeSpec || metadata::tableOf(secondToken) != Table::TypeSpec) {
      return tokensMatch(first.scope.module, firstToken, second.scope.module, secondToken);
    }
    Cursor firstSpec{SignatureReader(first.metadata().typeSpec(firstToken).signature()), first.scope};
    Cursor secondSpec{SignatureReader(second.metadata().typeSpec(secondToken).signature()), second.scope};
    return typesMatch(firstSpec, secondSpec, depth + 1);
  };

  const ElementType kind = first.reader.readElementType();
  if (kind != second.reader.readElementType()) return false;
  switch (kind) {
    case ElementType::Var:
    case ElementType::MVar: return first.reader.readCompressed() == second.reader.readCompressed();
    case ElementType::Class:
    case ElementType::ValueType: return nextTokensMatch();
    case ElementType::RequiredModifier:
    case ElementType::OptionalModifier: return nextTokensMatch() && nextTypesMatch();
    case ElementType::Ptr:
    case ElementType::ByRef:
    case ElementType::SzArray: return nextTypesMatch();
    case ElementType::Array: return nextTypesMatch() && first.reader.readArrayShape() == second.reader.readArrayShape();
    case ElementType::GenericInst: {
      if (!nextTypesMatch()) return false;
      u32 count = first.reader.readCount();
      if (count != second.reader.readCount()) return false;
      while (count > 0 && nextTypesMatch()) --count;
      return count == 0;
    }
    case ElementType::FnPtr: return methodsMatch(first, second, depth + 1);
    default: return true;
  }
}

bool methodsMatch(Cursor& first, Cursor& second, u32 depth) {
  const metadata::MethodSignatureHeader header = first.reader.readMethodHeader();
  const metadata::MethodSignatureHeader other = second.reader.readMethodHeader();
  if (header.convention != other.convention || header.genericParameterCount != other.genericParameterCount)
    return false;
  // A call of a vararg method lists its extra arguments after a sentinel.
  const bool isVarArg = header.kind() == metadata::SignatureKind::VarArg;
  if (header.parameterCount != other.parameterCount && !isVarArg) return false;
  for (u32 i = 0; i <= std::min(header.parameterCount, other.parameterCount); ++i) {
    if (!typesMatch(first, second, depth)) return false;
  }
  return header.parameterCount == other.parameterCount ||
         (header.parameterCount > other.parameterCount ? first : second).reader.consume(ElementType::Sentinel);
}

}  // namespace

SignatureScope SignatureScope::ofBase(const TypeDefinition& derived, const SignatureScope& derivedScope) {
  SignatureScope scope{derived.base->module};
  if (metadata::tableOf(derived.baseToken) != Table::TypeSpec) return scope;
  SignatureReader reader(derived.metadata().typeSpec(derived.baseToken).signature());
  reader.skip(1);
  reader.skipType();
  reader.readCount();
  scope.argumentSignatures = reader.remaining();
  scope.outer = &derivedScope;
  return scope;
}

bool signaturesMatch(metadata::Blob first, const SignatureScope& firstScope, metadata::Blob second,
                     const SignatureScope& secondScope) {
  Cursor firstCursor{SignatureReader(first), firstScope};
  Cursor secondCursor{SignatureReader(second), secondScope};
  if (firstCursor.reader.peekKind() != secondCursor.reader.peekKind()) return false;
  if (firstCursor.reader.peekKind() != metadata::SignatureKind::Field)
    return methodsMatch(firstCursor, secondCursor, 0);
  firstCursor.reader.readFieldHeader();
  secondCursor.reader.readFieldHeader();
  return typesMatch(firstCursor, secondCursor, 0);
}

}  // namespace hearth
