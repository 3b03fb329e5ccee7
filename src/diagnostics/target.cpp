#include "diagnostics/target.h"

#include <sys/mman.h>

#include <cerrno>

#include "diagnostics/failure.h"
#include "diagnostics/files.h"
#include "diagnostics/type_search.h"

namespace hearth::diagnostics {
namespace {

std::shared_ptr<const Snapshot> mapSnapshot(const std::string& path) {
  std::optional<MappedFile> file = MappedFile::open(path);
  if (!file) fail("{}", errno == EINVAL ? "it is not a regular file" : std::strerror(errno));
  return std::make_shared<Snapshot>(std::move(*file));
}

class SnapshotTarget : public Target {
 public:
  explicit SnapshotTarget(const std::string& path) : snapshot_(mapSnapshot(path)) {}

  void write(const Request& /*request*/, int descriptor) override { writeAll(descriptor, snapshot_->bytes()); }
  std::shared_ptr<const Snapshot> read(const Request& /*request*/) override { return snapshot_; }

 private:
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace

std::shared_ptr<const Snapshot> Target::read(const Request& request) {
  const Descriptor memory(memfd_create("hearth-snapshot", MFD_CLOEXEC));
  if (!memory.isOpen()) fail("cannot make room for the answer: {}", std::strerror(errno));
  write(request, memory.get());
  return readWritten(memory.get());
}

Address Target::findType(std::string_view text) {
  const auto snapshot = read({Request::kTypes});
  const std::vector<const TypeInfo*> matches = matchTypes(snapshot->description(), text);
  if (matches.size() == 1) return matches.front()->address;
  std::string message = fmt::format("several types are named '{}'. Give the address of one:", text);
  for (const TypeInfo* type : matches) {
    const ContextInfo* context = snapshot->findContext(type->context);
    message += fmt::format("\n  {:#x}  from {}, in load context {}", type->address, type->assembly,
                           context != nullptr ? context->name : "?");
  }
  throw InspectionError(message);
}

std::shared_ptr<const Snapshot> readWritten(int descriptor) {
  try {
    return mapSnapshot(pathOf(descriptor));
  } catch (const InspectionError& error) {
    fail("the process ended or failed while it answered ({})", error.what());
  }
}

std::unique_ptr<Target> openSnapshot(const std::string& path) {
  try {
    return std::make_unique<SnapshotTarget>(path);
  } catch (const InspectionError& error) {
    fail("{}: {}", path, error.what());
  }
}

}  // namespace hearth::diagnostics
