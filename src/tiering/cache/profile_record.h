// Profiles in the cache. Baseline code is stored with the shape of its profile. What was counted is an entry of its
// own, which is read in full only when the optimizer wants it.
#pragma once

#include "compiler/profile.h"
#include "tiering/cache/format.h"

namespace hearth::cache {

struct Draft;
class NameReader;
class NameWriter;

// Its blocks, loops and call sites, without counts or limits. The target profiles keep their order.
void writeShape(const MethodProfile& profile, Writer& out);
MethodProfile* readShape(Reader& in, MethodDesc* method);

// Receivers that have no name count as others.
void writeCounts(const MethodProfile& profile, NameWriter& names, Draft& draft);

// Adds the entry's counts to the method's profile, which it makes if there is none. It loads no assembly.
void addCounts(const Entry& entry, MethodDesc* method, NameReader& names);

// Brings the limits of a fresh profile nearer by what the entry has counted.
void lowerLimits(const Entry& entry, MethodProfile& profile);

}  // namespace hearth::cache
