#pragma once

#include <memory>
#include <string>

#include "metadata/assembly_name.h"
#include "types/module.h"

namespace hearth {

// An assembly has exactly one module.
class Assembly {
 public:
  Assembly(LoadContext& context, std::unique_ptr<metadata::PeImage> image);
  Assembly(LoadContext& context, std::unique_ptr<metadata::DynamicMetadata> growingMetadata, LoadContext& binder);
  ~Assembly();

  const metadata::AssemblyName& name() const { return name_; }
  std::string_view simpleName() const { return name_.name; }
  std::string_view path() const;  // empty unless it was loaded from a file
  Module* module() { return &module_; }
  LoadContext& loadContext() const { return *context_; }
  // The context that the program sees, and that binds names. It differs only for a RunAndCollect assembly.
  LoadContext& bindingContext() const { return *binder_; }
  bool isCoreLib() const { return isCoreLib_; }
  bool isDynamic() const { return image_ == nullptr; }

  // Whether it is part of a shared framework. The loader takes the well-formedness of such types on trust.
  bool isFramework() const { return isFramework_; }

  // Whether `other` is this assembly, or one that InternalsVisibleTo names.
  bool sharesInternalsWith(const Assembly& other);
  // Whether IgnoresAccessChecksTo names `other`.
  bool ignoresAccessChecksTo(const Assembly& other);

  // Main, or null.
  MethodDesc* entryPoint();

  // These belong to the layers above.
  Object* managedObject = nullptr;
  std::atomic<void*> runtimeData = nullptr;

 private:
  using NameList = std::atomic<const std::span<std::string_view>*>;

  bool attributeNames(std::string_view attribute, const Assembly& other, NameList& cache);

  LoadContext* context_;
  LoadContext* binder_ = context_;
  std::unique_ptr<metadata::PeImage> image_;
  std::unique_ptr<metadata::DynamicMetadata> growingMetadata_;
  metadata::AssemblyName name_;
  bool isCoreLib_ = false;
  bool isFramework_ = false;
  NameList friends_ = nullptr;
  NameList unchecked_ = nullptr;
  Module module_;
};

}  // namespace hearth
