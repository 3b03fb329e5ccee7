// The files of the cache. Under the root, each application has a folder for each environment that it has run in.
//
// A file appears under its name only when it is complete, and never changes after that, so nothing takes a lock. The
// files are executable code: only those are read that nobody but this user or root could have written or put there.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/mapped_file.h"
#include "tiering/cache/format.h"

namespace hearth::cache {

// The absolute path that the options and the environment give. Throws std::runtime_error if they give none.
std::string rootPath();

// Throws std::runtime_error, with the reason, if the root exists and no run will use it.
void checkRoot(const std::string& root);

class Folder {
 public:
  struct File {
    std::string name;
    MappedFile contents;
  };

  Folder(std::string root, std::string_view application, u64 environment);

  // The newest first. A folder that does not exist has none. Throws std::runtime_error for one that is not private.
  [[nodiscard]] std::vector<File> read() const;

  // Makes the folder, and throws std::runtime_error unless files can be put there.
  void requireWritable() const;

  // Adds a file, then removes the `obsolete` ones, and what exceeds the size limit. Throws std::runtime_error.
  void write(std::span<const Bytes> pieces, std::span<const std::string> obsolete) const;

  [[nodiscard]] std::string path() const { return root_ + '/' + name_; }

 private:
  std::string root_;
  std::string name_;
};

struct FolderUsage {
  std::string name;
  std::string application;
  u64 bytes = 0;
  i64 lastUse = 0;  // in seconds since 1970, to within an hour
};

// The most recently used first.
std::vector<FolderUsage> listFolders(const std::string& root);

// It leaves alone what the cache has not made. Throws std::runtime_error.
void removeFolder(const std::string& root, const std::string& name);

u64 sizeLimit();

}  // namespace hearth::cache
