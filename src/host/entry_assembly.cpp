#include "host/entry_assembly.h"

#include <cerrno>
#include <cstring>

#include "host/files.h"
#include "host/launch_error.h"
#include "metadata/pe_image.h"
#include "support/error.h"

namespace hearth::host {

std::string findEntryAssembly(const std::string& path) {
  std::string resolved = realPath(path);
  if (resolved.empty()) throw LaunchError(path + ": " + strerror(errno));
  if (fileExists(resolved + "/."))
    throw LaunchError(path + ": it is a directory; give the path of the application's .dll");

  std::unique_ptr<metadata::PeImage> image;
  try {
    image = metadata::PeImage::open(resolved);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::BadImageFormat) throw LaunchError(path + ": " + error.message());
    std::string message = path + ": not a .NET assembly. " + error.message();
    if (fileExists(resolved + ".dll")) message += "\n  Did you mean " + resolved + ".dll?";
    throw LaunchError(message);
  }
  if (!image) throw LaunchError(path + ": " + strerror(ENOENT));
  if (image->entryPoint() == 0) throw LaunchError(path + ": the assembly has no entry point; it is a library");
  return resolved;
}

}  // namespace hearth::host
