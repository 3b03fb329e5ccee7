#include "metadata/pe_image.h"

#include <algorithm>
#include <cerrno>

#include "metadata/image_metadata.h"
#include "support/error.h"

namespace hearth::metadata {
namespace {

constexpr u16 kDosSignature = 0x5A4D;  // "MZ"
constexpr size_t kPeOffsetField = 0x3C;
constexpr u32 kPeSignature = 0x4550;  // "PE\0\0"
constexpr u16 kPe32Magic = 0x10B, kPe32PlusMagic = 0x20B;
constexpr size_t kPe32DirectoryCountField = 92, kPe32PlusDirectoryCountField = 108;
constexpr size_t kCliDirectory = 14;
constexpr u16 kMachineI386 = 0x14C;

constexpr u32 kIlOnly = 0x1, kRequires32Bit = 0x2, kIlLibrary = 0x4, kNativeEntryPoint = 0x10, kPrefers32Bit = 0x20000;

// A ReadyToRun image scrambles its machine with a number for the operating system.
constexpr u16 kLinuxMachineMask = 0x7B79;
constexpr size_t kReadyToRunFlagsField = 8;
constexpr u32 kPlatformNeutralSource = 0x1;

struct Directory {
  u32 rva;
  u32 size;
};

struct CoffHeader {
  u16 machine;
  u16 sectionCount;
  u32 timeStamp;
  u32 symbolTable;
  u32 symbolCount;
  u16 optionalHeaderSize;
  u16 characteristics;
};

struct SectionHeader {
  char name[8];
  u32 virtualSize;
  u32 rva;
  u32 fileSize;
  u32 fileOffset;
  u8 unused[16];
};

struct CliHeader {
  u32 size;
  u16 majorRuntimeVersion;
  u16 minorRuntimeVersion;
  Directory metadata;
  u32 flags;
  u32 entryPoint;
  Directory resources;
  Directory unused[4];
  Directory nativeHeader;
};

static_assert(sizeof(CoffHeader) == 20 && sizeof(SectionHeader) == 40 && sizeof(CliHeader) == 72);

template <typename T>
T readAt(Blob bytes, size_t offset) {
  return loadUnaligned<T>(slice(bytes, offset, sizeof(T)).data());
}

}  // namespace

PeImage::PeImage(MappedFile file, std::string path) : file_(std::move(file)), path_(std::move(path)) {
  readHeaders();
  metadata_ = std::make_unique<ImageMetadata>(metadataBytes_);
}

std::unique_ptr<PeImage> PeImage::open(const std::string& path) {
  std::optional<MappedFile> file = MappedFile::open(path);
  if (!file) {
    if (errno == ENOENT || errno == ENOTDIR) return nullptr;
    raiseAbout(ErrorKind::FileLoad, path, "Could not load file or assembly '{}'. {}.", path, strerrordesc_np(errno));
  }
  try {
    return std::unique_ptr<PeImage>(new PeImage(std::move(*file), path));
  } catch (const Error& error) {
    raiseAbout(error.kind(), path, "{} The format of the file '{}' is invalid.", error.message(), path);
  }
}

std::unique_ptr<PeImage> PeImage::fromBytes(Blob bytes, Blob symbols) {
  std::unique_ptr<PeImage> image(new PeImage(MappedFile::copyOf(bytes), {}));
  image->symbols_.assign(symbols.begin(), symbols.end());
  return image;
}

void PeImage::readHeaders() {
  if (bytes().size() < kPeOffsetField || readAt<u16>(bytes(), 0) != kDosSignature) raiseBadImage("this is no PE file");
  BlobReader reader(bytes());
  reader.skip(readAt<u32>(bytes(), kPeOffsetField));
  if (reader.read<u32>() != kPeSignature) raiseBadImage("this is no PE file");
  const auto coff = reader.read<CoffHeader>();
  const Blob optionalHeader = reader.readBytes(coff.optionalHeaderSize);
  sections_ = reader.readBytes(coff.sectionCount * sizeof(SectionHeader));
  machine_ = coff.machine;
  for (BlobReader sections(sections_); !sections.atEnd();) {
    const auto section = sections.read<SectionHeader>();
    if (section.fileSize != 0 && size_t{section.fileOffset} + section.fileSize > bytes().size()) {
      raiseBadImage("the file is truncated");
    }
  }

  const auto magic = readAt<u16>(optionalHeader, 0);
  is64Bit_ = magic == kPe32PlusMagic;
  if (!is64Bit_ && magic != kPe32Magic) raiseBadImage("the PE header is malformed");
  const size_t countField = is64Bit_ ? kPe32PlusDirectoryCountField : kPe32DirectoryCountField;
  Directory cliDirectory{};
  if (readAt<u32>(optionalHeader, countField) > kCliDirectory) {
    cliDirectory = readAt<Directory>(optionalHeader, countField + sizeof(u32) + kCliDirectory * sizeof(Directory));
  }
  if (cliDirectory.rva == 0) raiseBadImage("the file holds no managed code");

  const auto cli = readAt<CliHeader>(bytesFrom(cliDirectory.rva), 0);
  metadataBytes_ = bytesAt(cli.metadata.rva, cli.metadata.size);
  cliFlags_ = cli.flags;
  if ((cli.flags & kNativeEntryPoint) == 0 && tableOf(cli.entryPoint) == Table::MethodDef &&
      rowOf(cli.entryPoint) != 0) {
    entryPoint_ = cli.entryPoint;
  }
  resourcesRva_ = cli.resources.rva;
  resourcesSize_ = cli.resources.size;
  nativeHeaderRva_ = cli.nativeHeader.rva;
}

Blob PeImage::bytesFrom(u32 rva) const {
  for (BlobReader sections(sections_); !sections.atEnd();) {
    const auto section = sections.read<SectionHeader>();
    const u32 offset = rva - section.rva;
    if (offset < section.fileSize)
      return bytes().subspan(size_t{section.fileOffset} + offset, section.fileSize - offset);
  }
  raiseBadImage("an address lies outside the file");
}

Blob PeImage::bytesAt(u32 rva, size_t size) const { return slice(bytesFrom(rva), 0, size); }

MethodBody PeImage::methodBody(u32 rva) const { return readMethodBody(bytesFrom(rva)); }

u8* PeImage::fieldData(u32 rva, size_t size) const { return file_.makeWritable(bytesAt(rva, size)); }

Blob PeImage::resource(u32 offset) const {
  BlobReader reader(bytesAt(resourcesRva_, resourcesSize_));
  reader.skip(offset);
  return reader.readBytes(reader.read<u32>());
}

// A precompiled image reports what the IL that it was made from targeted.
bool PeImage::isCompiledFromNeutralIl() const {
  return (cliFlags_ & kIlLibrary) != 0 && nativeHeaderRva_ != 0 &&
         (readAt<u32>(bytesFrom(nativeHeaderRva_), kReadyToRunFlagsField) & kPlatformNeutralSource) != 0;
}

u32 PeImage::machine() const {
  if (isCompiledFromNeutralIl()) return kMachineI386;
  return (cliFlags_ & kIlLibrary) != 0 ? machine_ ^ kLinuxMachineMask : machine_;
}

u32 PeImage::kinds() const {
  constexpr u32 kKindIlOnly = 0x1, kKindRequires32Bit = 0x2, kKind64Bit = 0x4, kKindPrefers32Bit = 0x10;
  if (isCompiledFromNeutralIl()) return kKindIlOnly;
  u32 result = is64Bit_ ? kKind64Bit : 0;
  if ((cliFlags_ & (kIlOnly | kIlLibrary)) != 0) result |= kKindIlOnly;
  if ((cliFlags_ & kRequires32Bit) != 0)
    result |= (cliFlags_ & kPrefers32Bit) != 0 ? kKindPrefers32Bit : kKindRequires32Bit;
  return result == 0 ? kKindRequires32Bit : result;
}

}  // namespace hearth::metadata
