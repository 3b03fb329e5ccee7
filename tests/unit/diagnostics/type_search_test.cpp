#include "diagnostics/type_search.h"

#include <gtest/gtest.h>

namespace hearth::diagnostics {
namespace {

TEST(TypeSpelling, CSharpAndReflectionAgree) {
  const std::pair<const char*, const char*> pairs[] = {
      {"A.Map<int, string[]>.Entry", "A.Map`2+Entry[System.Int32,System.String[]]"},
      {"A.Outer<byte>.Inner<A.B<long?>>[,][]",
       "A.Outer`1+Inner`1[System.Byte,A.B`1[System.Nullable`1[System.Int64]]][,][]"},
      {"A.Map<,>", "A.Map`2"},
      {"A.List<int>", "A.List`1[[System.Int32, System.Runtime, Version=10.0.0.0]]"},
      {"Program.<>c__0<int>", "Program+<>c__0`1[System.Int32]"},
      {"Program.<<Main>$>d__0", "Program+<<Main>$>d__0"}};
  for (const auto& [csharp, reflection] : pairs) {
    ASSERT_TRUE(TypeSpelling::parse(reflection)) << reflection;
    EXPECT_EQ(TypeSpelling::parse(csharp), TypeSpelling::parse(reflection)) << csharp;
  }
}

TEST(TypeSpelling, KeepsTheParts) {
  const TypeSpelling expected = {"A.Map.Entry", 2, {{"System.Int32", 0, {}, {1}}, {"B", 0, {}, {}}}, {3}};
  EXPECT_EQ(TypeSpelling::parse("A.Map<int[], B>.Entry[,,]"), expected);
}

TEST(TypeSpelling, RefusesWhatIsMalformed) {
  for (const char* text : {"", "A.", "A<", "A<int", "A[", "A]", "A<int,>", "A B", "A`1[[int]"}) {
    EXPECT_FALSE(TypeSpelling::parse(text)) << text;
  }
  std::string deep;
  for (int i = 0; i < 100000; ++i) deep += "A<";
  EXPECT_FALSE(TypeSpelling::parse(deep));
}

}  // namespace
}  // namespace hearth::diagnostics
