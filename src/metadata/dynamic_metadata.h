#pragma once

#include <initializer_list>
#include <vector>

#include "metadata/assembly_name.h"
#include "metadata/metadata.h"

namespace hearth::metadata {

// The metadata of a dynamic assembly: its name, its module and <Module>. That is enough to host dynamic methods.
// Nothing can be added to it afterwards, so it cannot serve a TypeBuilder.
class DynamicMetadata : public Metadata {
 public:
  DynamicMetadata(const AssemblyName& name, u32 hashAlgorithm);

  TokenList rowsOwnedBy(Table /*table*/, Token /*owner*/) const override { return {}; }
  Token ownerOf(Token /*member*/) const override { raiseBadImage("a token is out of range"); }
  Token findType(std::string_view /*nameSpace*/, std::string_view /*name*/, Token /*enclosing*/) const override {
    return 0;
  }

 private:
  void addRow(Table table, std::initializer_list<u32> columns);
  u32 addString(std::string_view text);
  u32 addBlob(Blob bytes);

  std::array<std::vector<u8>, kTableCount> rows_;
  std::vector<u8> stringHeap_{0};
  std::vector<u8> blobHeap_{0};
  Guid moduleId_{};
};

}  // namespace hearth::metadata
