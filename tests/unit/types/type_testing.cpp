#include "types/type_testing.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "types/assembly.h"
#include "types/load_context.h"

namespace hearth {

Module* assemble(std::string_view il, bool isCollectible) {
  static int count = 0;
  const std::string stem = fmt::format("{}hearth-types-{}-{}", testing::TempDir(), getpid(), ++count);
  std::ofstream(stem + ".il") << ".assembly extern mscorlib {} .assembly extern SAMPLE {} .assembly Sample {}\n" << il;
  const int status = std::system(fmt::format("ilasm /dll /quiet '/output:{0}.dll' '{0}.il' >/dev/null", stem).c_str());
  std::remove((stem + ".il").c_str());
  if (status != 0) raise(ErrorKind::InvalidOperation, "ilasm failed");
  Assembly* assembly = LoadContext::create("test", isCollectible)->loadFromPath(stem + ".dll");
  std::remove((stem + ".dll").c_str());
  return assembly->module();
}

}  // namespace hearth
