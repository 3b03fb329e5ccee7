#pragma once

#include <string>
#include <vector>

#include "metadata/metadata.h"

namespace hearth::metadata {

// The identity of an assembly, or a request for one. Display names are parsed by the class library.
struct AssemblyName {
  // A part of a version that a request leaves open.
  static constexpr u16 kAnyVersion = 0xFFFF;

  std::string name;
  Version version{kAnyVersion, kAnyVersion, kAnyVersion, kAnyVersion};
  std::string culture;               // empty if neutral
  std::vector<u8> publicKeyOrToken;  // the whole key if `flags` has AssemblyFlags::kPublicKey
  u32 flags = 0;

  static AssemblyName ofDefinition(const Metadata& metadata);
  static AssemblyName ofReference(const Metadata& metadata, Token assemblyRef);

  // Eight bytes, or none.
  std::vector<u8> publicKeyToken() const;
  // "Name, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null"
  std::string displayName() const;

  // The same name and culture, whatever their case.
  bool hasSameNameAs(const AssemblyName& other) const;
  // Whether `definition` answers this request: the same name and culture, and no lower version. Keys do not count.
  bool isSatisfiedBy(const AssemblyName& definition) const;
};

}  // namespace hearth::metadata
