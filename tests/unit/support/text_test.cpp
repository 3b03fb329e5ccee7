#include "support/text.h"

#include <gtest/gtest.h>

namespace hearth {
namespace {

TEST(Text, ConvertsBothWays) {
  EXPECT_EQ(toUtf8(u"a\u00e9\u20ac\U0001F525"), "a\u00e9\u20ac\U0001F525");
  EXPECT_EQ(toUtf16("a\u00e9\u20ac\U0001F525"), u"a\u00e9\u20ac\U0001F525");
}

TEST(Text, ReplacesWhatIsIllFormed) {
  EXPECT_EQ(toUtf8(std::u16string{0xDC00, u'a', 0xD800}), "\uFFFDa\uFFFD");
  EXPECT_EQ(toUtf16("a\xFFz"), u"a\uFFFDz");
  EXPECT_EQ(toUtf16("a\xE2\x82"), u"a\uFFFD");
}

TEST(Text, IgnoresTheCaseOfAsciiOnly) {
  EXPECT_TRUE(equalsIgnoringAsciiCase("System.IO", "system.io"));
  EXPECT_FALSE(equalsIgnoringAsciiCase("a[", "a{"));
  EXPECT_FALSE(equalsIgnoringAsciiCase("ab", "abc"));
}

}  // namespace
}  // namespace hearth
