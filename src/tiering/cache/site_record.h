// The sites of cached code. Only stack traces need them, so they are read in place, each time that they are asked for.
#pragma once

#include "tiering/cache/format.h"

namespace hearth {
class SiteTable;
}

namespace hearth::cache {

struct Draft;
class NameReader;
class NameWriter;

void writeSites(const CompiledCode& code, NameWriter& names, Draft& draft);

// `in` is where `writeSites` began. The table lives as long as the process.
const SiteTable* readSites(Reader in, const Entry& entry, MethodDesc* method, NameReader& names);

}  // namespace hearth::cache
