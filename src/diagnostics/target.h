// What `hearth inspect` looks at. Each kind answers a request with a snapshot. All of it throws InspectionError.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "diagnostics/snapshot/snapshot.h"

namespace hearth::diagnostics {

class Target {
 public:
  virtual ~Target() = default;

  // The snapshot may hold more than was asked for.
  virtual void write(const Request& request, int descriptor) = 0;
  virtual std::shared_ptr<const Snapshot> read(const Request& request);

  // The MethodTable that a name or an address stands for.
  virtual Address findType(std::string_view text);
};

// Opens what a target has just written.
std::shared_ptr<const Snapshot> readWritten(int descriptor);

std::unique_ptr<Target> openSnapshot(const std::string& path);
std::unique_ptr<Target> openProcess(int processId);
// The default load context must exist, and `others` names the assemblies that it can load.
std::unique_ptr<Target> openAssembly(const std::string& path, std::vector<std::string> others);

}  // namespace hearth::diagnostics
