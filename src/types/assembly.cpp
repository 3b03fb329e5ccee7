#include "types/assembly.h"

#include <algorithm>
#include <vector>

#include "metadata/attribute_reader.h"
#include "metadata/dynamic_metadata.h"
#include "metadata/pe_image.h"
#include "support/text.h"
#include "types/load_context.h"
#include "types/publish.h"

namespace hearth {
namespace {

std::string_view directoryOf(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

// Beside CoreLib, which in a self-contained application is also where the application's own files lie, or in another
// shared framework of the same installation.
bool liesInFramework(std::string_view path) {
  const std::string_view coreDirectory = directoryOf(LoadContext::coreLib()->assembly()->path());
  const size_t shared = coreDirectory.rfind("/shared/Microsoft.");
  if (shared != std::string_view::npos) return path.starts_with(coreDirectory.substr(0, shared + sizeof("/shared")));
  return directoryOf(path) == coreDirectory;
}

// "Name" of "Name, PublicKey=...".
std::string_view simpleNameIn(std::string_view displayName) {
  const std::string_view name = displayName.substr(0, displayName.find(','));
  const size_t first = name.find_first_not_of(' ');
  return first == std::string_view::npos ? name : name.substr(first, name.find_last_not_of(' ') - first + 1);
}

}  // namespace

Assembly::Assembly(LoadContext& context, std::unique_ptr<metadata::PeImage> image)
    : context_(&context),
      image_(std::move(image)),
      name_(metadata::AssemblyName::ofDefinition(image_->metadata())),
      isCoreLib_(LoadContext::coreLib() == nullptr),
      isFramework_(isCoreLib_ || (!name_.publicKeyOrToken.empty() && liesInFramework(image_->path()))),
      module_(*this, *image_) {}

Assembly::Assembly(LoadContext& context, std::unique_ptr<metadata::DynamicMetadata> growingMetadata,
                   LoadContext& binder)
    : context_(&context),
      binder_(&binder),
      growingMetadata_(std::move(growingMetadata)),
      name_(metadata::AssemblyName::ofDefinition(*growingMetadata_)),
      module_(*this, *growingMetadata_) {}

Assembly::~Assembly() = default;

std::string_view Assembly::path() const {
  return image_ != nullptr ? std::string_view(image_->path()) : std::string_view();
}

MethodDesc* Assembly::entryPoint() {
  return image_ != nullptr && image_->entryPoint() != 0 ? module_.resolveMethod(image_->entryPoint()) : nullptr;
}

bool Assembly::sharesInternalsWith(const Assembly& other) {
  return &other == this || attributeNames("InternalsVisibleToAttribute", other, friends_);
}

bool Assembly::ignoresAccessChecksTo(const Assembly& other) {
  return attributeNames("IgnoresAccessChecksToAttribute", other, unchecked_);
}

bool Assembly::attributeNames(std::string_view attribute, const Assembly& other, NameList& cache) {
  const auto isOther = [&](std::string_view name) { return equalsIgnoringAsciiCase(name, other.simpleName()); };
  if (const auto* known = cache.load(std::memory_order_acquire)) return std::ranges::any_of(*known, isOther);
  const metadata::Metadata& metadata = module_.metadata();
  std::vector<std::string_view> names;
  for (const metadata::Token row : metadata.customAttributesOf(metadata::kAssemblyToken)) {
    if (metadata.attributeTypeName(row) != metadata::TypeName{"System.Runtime.CompilerServices", attribute}) continue;
    auto reader = metadata::AttributeReader::afterProlog(metadata.customAttribute(row).value());
    if (const auto name = reader.readString()) names.push_back(simpleNameIn(*name));
  }
  // A dynamic assembly can gain attributes later.
  if (!isDynamic()) publish(cache, module_.heap().make<std::span<std::string_view>>(module_.heap().copyArray(names)));
  return std::ranges::any_of(names, isOther);
}

}  // namespace hearth
