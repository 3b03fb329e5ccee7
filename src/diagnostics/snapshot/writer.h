#pragma once

#include <memory>
#include <span>
#include <vector>

#include "diagnostics/snapshot/model.h"

struct XXH3_state_s;

namespace hearth::diagnostics {

// Writes the format of format.h to a file or a socket. Throws InspectionError if that refuses.
class SnapshotWriter {
 public:
  explicit SnapshotWriter(int descriptor);

  // `bytes` are whole objects with their headers, and lay at `start`.
  void addObjects(Address start, std::span<const u8> bytes);
  void finish(const Description& description);

 private:
  struct FreeHash {
    void operator()(XXH3_state_s* state) const;
  };

  void append(const void* data, size_t size);
  void send(std::span<const u8> bytes);

  int descriptor_;
  std::unique_ptr<XXH3_state_s, FreeHash> hash_;
  std::vector<u8> buffer_;
};

}  // namespace hearth::diagnostics
