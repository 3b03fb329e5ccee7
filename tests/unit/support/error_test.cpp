#include "support/error.h"

#include <gtest/gtest.h>

namespace hearth {
namespace {

TEST(Error, CarriesKindMessageAndSubject) {
  try {
    raiseAbout(ErrorKind::FileNotFound, "a.dll", "No {} in {} folders.", "a.dll", 2);
  } catch (const Error& error) {
    EXPECT_STREQ(exceptionClassName(error.kind()).nameSpace, "System.IO");
    EXPECT_STREQ(exceptionClassName(error.kind()).name, "FileNotFoundException");
    EXPECT_EQ(error.message(), "No a.dll in 2 folders.");
    EXPECT_EQ(error.subject(), "a.dll");
  }
}

TEST(ErrorDeathTest, AFailedCheckNamesItsCondition) { EXPECT_DEATH(HEARTH_CHECK(1 > 2), "check failed: 1 > 2"); }

}  // namespace
}  // namespace hearth
