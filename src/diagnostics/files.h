#pragma once

#include <unistd.h>

#include <functional>
#include <span>
#include <string>

#include "support/integers.h"

namespace hearth::diagnostics {

// Owns a file descriptor, which may be the -1 of a failed call.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor() {
    if (isOpen()) close(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  bool isOpen() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

// The rest throw InspectionError.

void writeAll(int descriptor, std::span<const u8> bytes);

// A path by which this process can open the descriptor's file.
std::string pathOf(int descriptor);

// Whether `replacePrivately` has a chance.
void checkReplaceable(const std::string& path);

// Makes a file that only its owner can read. It appears at `path` once `write` has returned, or not at all.
void replacePrivately(const std::string& path, const std::function<void(int descriptor)>& write);

}  // namespace hearth::diagnostics
