#include "io/schema_lookup.h"

#include <map>
#include <mutex>
#include <optional>

#include "absl/base/no_destructor.h"
#include "absl/container/flat_hash_map.h"

namespace onnxfold {
namespace {

class LazySchema {
 public:
  explicit LazySchema(const SchemaSource& source) : source_(&source) {}

  const pb::OpSchema& Get() const {
    std::call_once(is_built_, [&] { schema_.emplace(source_->build()).Finalize(); });
    return *schema_;
  }

 private:
  const SchemaSource* source_;
  mutable std::once_flag is_built_;
  mutable std::optional<pb::OpSchema> schema_;
};

using NewestFirst = std::map<int, LazySchema, std::greater<>>;
using Catalogue = absl::flat_hash_map<std::string_view, NewestFirst>;

Catalogue MakeCatalogue() {
  Catalogue catalogue;
  for (const SchemaSource& source : SchemaSources()) {
    catalogue[source.type].try_emplace(source.version, source);
  }
  return catalogue;
}

}  // namespace

const pb::OpSchema* SchemaAt(int version, const std::string& domain, const std::string& type) {
  static const absl::NoDestructor<Catalogue> kCatalogue(MakeCatalogue());
  if (const auto op = kCatalogue->find(type); domain.empty() && op != kCatalogue->end()) {
    const auto found = op->second.lower_bound(version);
    return found != op->second.end() ? &found->second.Get() : nullptr;
  }
  // ONNX's other domains, and what the program that we are part of has registered.
  const bool is_known =
      pb::OpSchemaRegistry::DomainToVersionRange::Instance().Map().contains(domain);
  return is_known ? pb::OpSchemaRegistry::Schema(type, version, domain) : nullptr;
}

}  // namespace onnxfold
