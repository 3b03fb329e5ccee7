#include "metadata/marshal_descriptor.h"

namespace hearth::metadata {

MarshalDescriptor readMarshalDescriptor(Blob blob) {
  MarshalDescriptor result;
  if (blob.empty()) return result;
  BlobReader reader(blob);
  // Trailing numbers may be left out.
  auto readNumber = [&] { return reader.atEnd() ? std::nullopt : std::optional(reader.readCompressed()); };

  result.type = reader.read<NativeType>();
  switch (result.type) {
    case NativeType::ByValTStr: result.size = reader.readCompressed(); break;
    case NativeType::ByValArray:
      result.size = readNumber().value_or(0);
      result.elementType = static_cast<NativeType>(readNumber().value_or(0));
      break;
    case NativeType::LpArray:
      result.elementType = static_cast<NativeType>(readNumber().value_or(0));
      result.sizeParameter = readNumber();
      result.size = readNumber().value_or(0);
      // The last number tells a real position from one that only fills the place before the size.
      if ((readNumber().value_or(1) & 1) == 0) result.sizeParameter.reset();
      break;
    case NativeType::CustomMarshaler:
      reader.readCountedBytes();  // a GUID
      reader.readCountedBytes();  // the name of the native type
      result.marshalerName = asText(reader.readCountedBytes());
      result.marshalerCookie = asText(reader.readCountedBytes());
      break;
    default: break;
  }
  return result;
}

}  // namespace hearth::metadata
