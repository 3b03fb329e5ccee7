#include "host/planner.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "host/launch_error.h"

namespace hearth::host {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

std::string configFor(const std::string& framework, const std::string& version, const std::string& more = "") {
  return R"({"runtimeOptions": {"framework": {"name": ")" + framework + R"(", "version": ")" + version + "\"}" + more +
         "}}";
}

std::string depsWith(const std::string& libraries) {
  return R"({"runtimeTarget": {"name": "net"}, "targets": {"net": {)" + libraries + "}}}";
}

// An application and a .NET installation, both made of empty files.
class Planner : public testing::Test {
 protected:
  void SetUp() override {
    root_ = testing::TempDir() + "hearth-planner-XXXXXX";
    root_ = std::filesystem::canonical(mkdtemp(root_.data()));
    setenv("DOTNET_ROOT_X64", root_.c_str(), 1);
    for (const char* version : {"8.0.1", "10.0.2", "10.0.12"}) {
      std::string directory = std::string("/shared/Microsoft.NETCore.App/") + version;
      write(directory + "/System.Private.CoreLib.dll");
      write(directory + "/System.Text.Json.dll");
      write(directory + "/Microsoft.NETCore.App.deps.json", depsWith(R"("Base/10": {"runtime": {
          "System.Private.CoreLib.dll": {}, "System.Text.Json.dll": {"assemblyVersion": "10.0.0.0"}}})"));
    }
    write("/app/App.dll");
    write("/app/App.runtimeconfig.json", configFor("Microsoft.NETCore.App", "10.0.0"));
    command_.assemblyPath = root_ + "/app/App.dll";
    base_ = root_ + "/shared/Microsoft.NETCore.App/10.0.12";
  }

  void TearDown() override {
    unsetenv("DOTNET_ROOT_X64");
    std::filesystem::remove_all(root_);
  }

  void write(const std::string& path, const std::string& text = "") {
    std::filesystem::create_directories(std::filesystem::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text;
  }

  std::string failure() {
    try {
      planLaunch(command_);
    } catch (const LaunchError& error) {
      return error.what();
    }
    return "no error";
  }

  std::string root_;
  std::string base_;
  CommandLine command_;
};

TEST_F(Planner, WithoutADepsFileTheDirectoryIsTheApplication) {
  write("/app/Helper.dll");
  LaunchPlan plan = planLaunch(command_);
  EXPECT_EQ(plan.coreLibPath, base_ + "/System.Private.CoreLib.dll");
  EXPECT_EQ(plan.assemblies.at("helper"), root_ + "/app/Helper.dll");
  EXPECT_THAT(plan.nativeDirectories, ElementsAre(root_ + "/app", base_));
  EXPECT_THAT(plan.properties, Contains(Pair("APP_CONTEXT_BASE_DIRECTORY", root_ + "/app/")));
}

TEST_F(Planner, ReadsAByteOrderMarkCommentsAndProperties) {
  write("/app/App.runtimeconfig.json",
        "\xEF\xBB\xBF// edited\r\n" +
            configFor("Microsoft.NETCore.App", "10.0.0",
                      ",\r\n /* switches */ \"configProperties\": {\"On\": true, \"Count\": 3, \"Name\": \"x\"}"));
  EXPECT_THAT(planLaunch(command_).properties,
              testing::IsSupersetOf({Pair("On", "true"), Pair("Count", "3"), Pair("Name", "x")}));
}

TEST_F(Planner, SelectsTheAssetsOfThisPlatform) {
  write("/app/Unlisted.dll");
  write("/app/App.deps.json", depsWith(R"("Db/1": {
      "runtime": {"lib/net8.0/Db.dll": {}},
      "resources": {"lib/net8.0/de/Db.resources.dll": {"locale": "de"}},
      "runtimeTargets": {
        "runtimes/win/lib/Db.dll": {"rid": "win", "assetType": "runtime"},
        "runtimes/unix/lib/Db.dll": {"rid": "unix", "assetType": "runtime"},
        "runtimes/linux/native/libdb.so": {"rid": "linux", "assetType": "native"},
        "runtimes/linux-x64/native/libdb.so": {"rid": "linux-x64", "assetType": "native"}}},
      "Plain/1": {"runtime": {"lib/net8.0/Plain.dll": {}}})"));
  LaunchPlan plan = planLaunch(command_);
  EXPECT_EQ(plan.assemblies.at("db"), root_ + "/app/runtimes/unix/lib/Db.dll");
  EXPECT_EQ(plan.assemblies.at("plain"), root_ + "/app/Plain.dll");
  EXPECT_FALSE(plan.assemblies.contains("unlisted"));
  EXPECT_THAT(plan.nativeDirectories, ElementsAre(root_ + "/app/runtimes/linux-x64/native", base_));
  EXPECT_THAT(plan.resourceRoots, ElementsAre(root_ + "/app"));
}

TEST_F(Planner, TheNewerCopyOfAnAssemblyWins) {
  write("/app/App.deps.json",
        depsWith(R"("J/9": {"runtime": {"System.Text.Json.dll": {"assemblyVersion": "9.0.0.0"}}})"));
  EXPECT_EQ(planLaunch(command_).assemblies.at("system.text.json"), base_ + "/System.Text.Json.dll");
  write("/app/App.deps.json",
        depsWith(R"("J/11": {"runtime": {"System.Text.Json.dll": {"assemblyVersion": "11.0.0.0"}}})"));
  EXPECT_EQ(planLaunch(command_).assemblies.at("system.text.json"), root_ + "/app/System.Text.Json.dll");
}

TEST_F(Planner, AFrameworkBringsTheOneItBuildsOn) {
  write("/shared/Web/10.0.1/Web.dll");
  write("/shared/Web/10.0.1/Web.deps.json", depsWith(""));
  write("/shared/Web/10.0.1/Web.runtimeconfig.json",
        configFor("Microsoft.NETCore.App", "10.0.2",
                  R"(, "rollForward": "Disable", "configProperties": {"A": 1, "B": 1})"));
  write("/app/App.runtimeconfig.json", configFor("Web", "10.0.0", R"(, "configProperties": {"A": 2})"));
  LaunchPlan plan = planLaunch(command_);
  EXPECT_EQ(plan.assemblies.at("web"), root_ + "/shared/Web/10.0.1/Web.dll");
  EXPECT_THAT(plan.coreLibPath, HasSubstr("/10.0.2/"));
  EXPECT_THAT(plan.properties,
              AllOf(Contains(Pair("A", "2")), Contains(Pair("B", "1")), testing::Not(Contains(Pair("A", "1")))));
}

TEST_F(Planner, AnOlderApplicationRunsOnlyIfItMayRollForward) {
  write("/app/App.runtimeconfig.json", configFor("Microsoft.NETCore.App", "8.0.0"));
  EXPECT_THAT(failure(), AllOf(HasSubstr("Microsoft.NETCore.App 8.0.0"), HasSubstr("DOTNET_ROLL_FORWARD=Major")));
  command_.rollForward = RollForward::kMajor;
  EXPECT_EQ(planLaunch(command_).coreLibPath, base_ + "/System.Private.CoreLib.dll");
}

TEST_F(Planner, ASelfContainedApplicationUsesItsOwnFramework) {
  write("/app/System.Private.CoreLib.dll");
  write("/app/App.runtimeconfig.json",
        R"({"runtimeOptions": {"includedFrameworks": [{"name": "Microsoft.NETCore.App", "version": "10.0.1"}]}})");
  EXPECT_EQ(planLaunch(command_).coreLibPath, root_ + "/app/System.Private.CoreLib.dll");
}

TEST_F(Planner, ErrorsNameTheFileAndTheCause) {
  write("/app/App.deps.json", "{\n\"targets\": ");
  EXPECT_THAT(failure(), AllOf(HasSubstr("App.deps.json: invalid JSON"), HasSubstr("line 2")));
  write("/app/App.runtimeconfig.json", R"({"runtimeOptions": {"framework": {"name": "Web"}}})");
  EXPECT_THAT(failure(), HasSubstr("App.runtimeconfig.json: key 'version' not found"));
  write("/app/App.runtimeconfig.json", configFor("Absent", "1.0.0"));
  EXPECT_THAT(failure(), HasSubstr("App.runtimeconfig.json: the framework Absent 1.0.0"));
  std::filesystem::remove(root_ + "/app/App.runtimeconfig.json");
  EXPECT_THAT(failure(), HasSubstr("App.runtimeconfig.json: no such file"));
}

}  // namespace
}  // namespace hearth::host
