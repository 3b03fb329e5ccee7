// A managed PE file (ECMA-335 II.25), mapped as it lies on disk. Opening reads the headers and nothing else. The native
// code of a ReadyToRun image is ignored: its IL and metadata are complete.
#pragma once

#include <memory>
#include <string>

#include "metadata/metadata.h"
#include "metadata/method_body.h"
#include "support/mapped_file.h"

namespace hearth::metadata {

class PeImage {
 public:
  // Null if there is no such file. Raises FileLoad if it cannot be read, and BadImageFormat if it is no managed image.
  static std::unique_ptr<PeImage> open(const std::string& path);
  // Copies the bytes, and those of the portable PDB that may come with them. Raises BadImageFormat.
  static std::unique_ptr<PeImage> fromBytes(Blob bytes, Blob symbols = {});

  // Empty for an image made from bytes.
  const std::string& path() const { return path_; }
  const MappedFile& file() const { return file_; }
  Blob bytes() const { return file_.bytes(); }
  Blob symbols() const { return symbols_; }
  const Metadata& metadata() const { return *metadata_; }
  Blob metadataBytes() const { return metadataBytes_; }
  // A MethodDef, or 0.
  Token entryPoint() const { return entryPoint_; }

  // These raise BadImageFormat for what lies outside the file.
  Blob bytesAt(u32 rva, size_t size) const;
  MethodBody methodBody(u32 rva) const;
  // The storage of a field that has an RVA. Programs may write to it.
  u8* fieldData(u32 rva, size_t size) const;
  // `offset` is that of a ManifestResource row.
  Blob resource(u32 offset) const;

  // What the compiler targeted, as the managed enums ImageFileMachine and PortableExecutableKinds.
  u32 machine() const;
  u32 kinds() const;

 private:
  PeImage(MappedFile file, std::string path);

  void readHeaders();
  bool isCompiledFromNeutralIl() const;
  // Up to the end of the section.
  Blob bytesFrom(u32 rva) const;

  MappedFile file_;
  std::string path_;
  std::vector<u8> symbols_;
  Blob sections_;
  Blob metadataBytes_;
  std::unique_ptr<Metadata> metadata_;
  Token entryPoint_ = 0;
  u32 resourcesRva_ = 0;
  u32 resourcesSize_ = 0;
  u32 cliFlags_ = 0;
  u32 nativeHeaderRva_ = 0;
  u16 machine_ = 0;
  bool is64Bit_ = false;
};

}  // namespace hearth::metadata
