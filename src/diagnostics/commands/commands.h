// The commands of `hearth inspect`. Each prints to stdout, and throws InspectionError.
#pragma once

#include <string>

#include "diagnostics/target.h"

namespace hearth::diagnostics {

enum class Format : u8 { Text, Json, Dot };

struct Arguments {
  std::string operand;  // the address, type or file
  Format format = Format::Text;
  bool showsAll = false;
  bool showsTotals = false;
  bool showsOnlyLive = false;
};

void dumpHeap(Target& target, const Arguments& arguments);
void dumpObject(Target& target, const Arguments& arguments);
void showRoots(Target& target, const Arguments& arguments);
void dumpMethodTable(Target& target, const Arguments& arguments);
void dumpClass(Target& target, const Arguments& arguments);
void showLocks(Target& target, const Arguments& arguments);
void showStacks(Target& target, const Arguments& arguments);
void showHeaps(Target& target, const Arguments& arguments);
void showInitializers(Target& target, const Arguments& arguments);
void showDeadlocks(Target& target, const Arguments& arguments);
void saveSnapshot(Target& target, const Arguments& arguments);

}  // namespace hearth::diagnostics
