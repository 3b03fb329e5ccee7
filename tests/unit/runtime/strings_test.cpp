#include "runtime/strings.h"

#include <gtest/gtest.h>

#include <thread>

#include "fixtures/runtime.h"
#include "gc/collector.h"
#include "support/error.h"
#include "support/near_region.h"
#include "types/object.h"

namespace hearth {
namespace {

class StringsTest : public testing::Test {
 protected:
  StringsTest() { startRuntime(); }
};

TEST_F(StringsTest, ConvertsAndTerminatesText) {
  String* string = newString("größe 𝄞");
  EXPECT_EQ(string->view(), u"größe 𝄞");
  EXPECT_EQ(string->chars()[8], 0);
  EXPECT_EQ(toUtf8(string), "größe 𝄞");
  EXPECT_EQ(newString(""), *literalSlot(u""));
  EXPECT_THROW(allocateString(String::kMaxLength + 1), Error);
}

TEST_F(StringsTest, LiteralsAndInternShareOneTable) {
  String* first = newString(u"interned first");
  EXPECT_EQ(findInterned(first), nullptr);
  EXPECT_EQ(intern(first), first);
  EXPECT_EQ(intern(newString(u"interned first")), first);
  EXPECT_EQ(*literalSlot(u"interned first"), first);
  EXPECT_NE(*literalSlot(u"interned second"), first);
}

TEST_F(StringsTest, AnyThreadCanMakeALiteralAndItStaysAlive) {
  Object** slot = nullptr;
  std::thread([&] { slot = literalSlot(u"from the compiler"); }).join();
  gc::collectAndVerify(0);
  gc::collectAndVerify();
  EXPECT_TRUE(NearRegion::contains(slot));
  EXPECT_EQ(literalSlot(u"from the compiler"), slot);
  EXPECT_EQ(static_cast<String*>(*slot)->view(), u"from the compiler");
}

}  // namespace
}  // namespace hearth
