#pragma once

namespace hearth {

class CodeInfo;

// With the option `perfMap`, names the code in /tmp/perf-PID.map.
void addToPerfMap(const CodeInfo& code);

}  // namespace hearth
