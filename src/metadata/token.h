#pragma once

#include "support/integers.h"

namespace hearth::metadata {

// The tables of ECMA-335 II.22, in the order of their numbers.
enum class Table : u8 {
  Module,
  TypeRef,
  TypeDef,
  FieldPtr,
  Field,
  MethodPtr,
  MethodDef,
  ParamPtr,
  Param,
  InterfaceImpl,
  MemberRef,
  Constant,
  CustomAttribute,
  FieldMarshal,
  DeclSecurity,
  ClassLayout,
  FieldLayout,
  StandAloneSig,
  EventMap,
  EventPtr,
  Event,
  PropertyMap,
  PropertyPtr,
  Property,
  MethodSemantics,
  MethodImpl,
  ModuleRef,
  TypeSpec,
  ImplMap,
  FieldRva,
  EncLog,
  EncMap,
  Assembly,
  AssemblyProcessor,
  AssemblyOs,
  AssemblyRef,
  AssemblyRefProcessor,
  AssemblyRefOs,
  File,
  ExportedType,
  ManifestResource,
  NestedClass,
  GenericParam,
  MethodSpec,
  GenericParamConstraint,
  UserString = 0x70,  // the token of a string literal, whose row is an offset into the #US heap
};

inline constexpr size_t kTableCount = static_cast<size_t>(Table::GenericParamConstraint) + 1;

// The table in the top byte, and below it the row, counted from 1. This layer reports a missing reference as 0.
using Token = u32;

inline constexpr u32 kMaxRow = 0xFFFFFF;

constexpr Token makeToken(Table table, u32 row) { return static_cast<u32>(table) << 24 | row; }
constexpr Table tableOf(Token token) { return static_cast<Table>(token >> 24); }
constexpr u32 rowOf(Token token) { return token & kMaxRow; }

inline constexpr Token kModuleToken = makeToken(Table::Module, 1);
inline constexpr Token kAssemblyToken = makeToken(Table::Assembly, 1);
// <Module>, which owns global members and the module initializer.
inline constexpr Token kGlobalTypeToken = makeToken(Table::TypeDef, 1);

// The answer to a look-up: a run of consecutive tokens, or a list that the metadata owns.
class TokenList {
 public:
  class Iterator;

  TokenList() = default;
  TokenList(Token first, u32 count) : first_(first), count_(count) {}
  static TokenList of(const Token* tokens, u32 count) {
    TokenList list(0, count);
    list.tokens_ = tokens;
    return list;
  }

  u32 size() const { return count_; }
  bool empty() const { return count_ == 0; }
  Token operator[](u32 index) const { return tokens_ != nullptr ? tokens_[index] : first_ + index; }
  // 0 if the list is empty.
  Token first() const { return empty() ? 0 : (*this)[0]; }
  Iterator begin() const;
  Iterator end() const;

 private:
  const Token* tokens_ = nullptr;
  Token first_ = 0;
  u32 count_ = 0;
};

class TokenList::Iterator {
 public:
  using value_type = Token;
  using difference_type = std::ptrdiff_t;

  Iterator() = default;
  Iterator(TokenList list, u32 index) : list_(list), index_(index) {}

  Token operator*() const { return list_[index_]; }
  Iterator& operator++() {
    ++index_;
    return *this;
  }
  Iterator operator++(int) { return {list_, index_++}; }
  bool operator==(const Iterator& other) const { return index_ == other.index_; }

 private:
  TokenList list_;
  u32 index_ = 0;
};

inline TokenList::Iterator TokenList::begin() const { return {*this, 0}; }
inline TokenList::Iterator TokenList::end() const { return {*this, count_}; }

}  // namespace hearth::metadata
