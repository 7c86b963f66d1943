#include "tools/verify/subject.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "api/guard.h"
#include "api/interface.h"
#include "api/source.h"
#include "io/data_folder.h"
#include "onnxfold/ir/error.h"
#include "passes/static/make_static.h"
#include "shape/infer.h"
#include "tools/verify/protos.h"

namespace onnxfold::verify {
namespace {

using Port = Interface::Port;

const Port* Find(const std::vector<Port>& ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  return found != ports.end() ? &*found : nullptr;
}

Interface InterfaceOf(const Graph& graph) {
  const auto declared = [](const auto& pointer) { return pointer ? *pointer : Declaration(); };
  Interface interface;
  for (const auto& [value, default_value] : graph.inputs) {
    interface.inputs.push_back({value->name, declared(value->declaration), !!default_value});
  }
  for (const Graph::Output& output : graph.outputs) {
    if (!output.is_hidden) interface.outputs.push_back({output.name, declared(output.declaration)});
  }
  return interface;
}

// A cut may have taken an output or its count away.
void SeparateCounts(Interface& interface, Metadata& metadata) {
  std::set<std::string> counts = {kOverflowOutput};
  std::erase_if(metadata.valid_rows, [&](const auto& entry) {
    return interface.Output(entry.first) == nullptr ||
           !std::ranges::all_of(entry.second, [&](const Metadata::PaddedAxis& padded) {
             return interface.Output(padded.count) != nullptr;
           });
  });
  for (const auto& [output, axes] : metadata.valid_rows) {
    for (const Metadata::PaddedAxis& padded : axes) counts.insert(padded.count);
  }
  std::erase_if(interface.outputs, [&](const Port& port) { return counts.contains(port.name); });
}

// The first `count` positions along `axis`, and the rest.
std::pair<Tensor, Tensor> Split(const Tensor& tensor, int axis, int64_t count) {
  Ints first = tensor.dims();
  Ints second = first;
  first[axis] = count;
  second[axis] -= count;
  const auto split = [&](const auto& units, int64_t per_element, auto make) {
    const int64_t row = ElementCount(std::span(first).subspan(axis + 1)) * per_element;
    std::remove_cvref_t<decltype(units)> valid;
    std::remove_cvref_t<decltype(units)> rest;
    for (auto at = units.begin(); at != units.end(); at += tensor.dims()[axis] * row) {
      valid.insert(valid.end(), at, at + count * row);
      rest.insert(rest.end(), at + count * row, at + tensor.dims()[axis] * row);
    }
    return std::pair(make(first, std::move(valid)), make(second, std::move(rest)));
  };
  if (tensor.type() == DType::kString) return split(tensor.strings(), 1, Tensor::FromStrings);
  return split(*tensor.ReadBytes(), BitsOf(tensor.type()) / 8, [&](Ints dims, std::string bytes) {
    return Tensor::FromBytes(tensor.type(), std::move(dims), std::move(bytes));
  });
}

// Returns the promise that is broken, if one is.
std::string Trim(const std::string& name, const Metadata::PaddedAxis& padded, const Tensor& count,
                 Tensor& tensor) {
  if (padded.axis < 0 || padded.axis >= tensor.rank() || BitsOf(tensor.type()) % 8 != 0) {
    return absl::StrFormat("\"%s\" cannot be padded along axis %d", name, padded.axis);
  }
  const int64_t rows = tensor.dims()[padded.axis];
  if (count.type() != DType::kInt64 || count.rank() != 0 ||
      !Interval{0, rows}.Contains(count.ToInts()[0])) {
    return absl::StrFormat("\"%s\" is not an int64 scalar from 0 to %d", padded.count, rows);
  }
  const auto [valid, padding] = Split(tensor, padded.axis, count.ToInts()[0]);
  tensor = valid;
  const bool is_zero =
      !IsNumeric(padding.type()) || std::ranges::count(padding.ToDoubles(), 0.0) == padding.size();
  return is_zero ? "" : absl::StrFormat("the padding of \"%s\" is not zero", name);
}

}  // namespace

const Port* Interface::Input(std::string_view name) const { return Find(inputs, name); }
const Port* Interface::Output(std::string_view name) const { return Find(outputs, name); }

Subject::Subject(Lab& lab, std::filesystem::path file, const Options& options,
                 const Subject* result)
    : lab_(&lab), file_(std::move(file)), options_(options) {
  options_.keep_functions = false;
  options_.progress = nullptr;
  if (result != nullptr) AdoptPins(*result);
  Header header;
  try {
    model_ = LoadSource(file_, options_);
    header = ReadHeader(file_);
    metadata_ = Metadata::From(header.metadata, model_->graph());
    interface_in_file_ = InterfaceOf(model_->graph());
    Edit(*model_);
    interface_ = InterfaceOf(model_->graph());
    SeparateCounts(interface_, metadata_);
    draws_ = FeedDrawsFromInputs(*model_);
  } catch (...) {
    const absl::Status status = StatusOfException(file_.string());
    throw Error(status.code(), std::string(status.message()));
  }
  // ONNX Runtime reads no text, ignores the overloads of functions, and looks for data only beside
  // the path that it is given.
  const bool runs_as_it_is = draws_.empty() && options.inputs.empty() && options.outputs.empty() &&
                             !header.is_text && !header.has_overloads &&
                             options.external_data_dir.empty() && !NamesADescriptor(file_);
  if (!runs_as_it_is) edited_file_ = lab.Store(*model_);
  worker_ = lab.Launch(runs_as_it_is ? file_ : edited_file_);
}

Subject::~Subject() { lab_->Discard(edited_file_); }

void Subject::AdoptPins(const Subject& result) {
  for (const auto& [name, axes] : result.metadata_.pinned_axes) {
    const Port* input = result.interface().Input(name);
    if (input == nullptr || !input->declaration.dims) continue;
    const auto& dims = *input->declaration.dims;
    for (const int axis : axes) {
      if (axis < 0 || axis >= std::ssize(dims)) continue;
      if (const auto* size = std::get_if<int64_t>(&dims[axis])) pins_[name][axis] = *size;
    }
  }
}

void Subject::Edit(Model& model) const {
  EditInterface(model, options_);
  for (const Graph::Input& input : model.graph().inputs) {
    const auto pins = pins_.find(input.value->name);
    if (pins == pins_.end()) continue;
    Declaration declaration = *input.value->declaration;
    if (!declaration.dims) declaration.dims.emplace(pins->second.size());
    for (const auto& [axis, size] : pins->second) {
      if (axis >= std::ssize(*declaration.dims)) continue;
      Declaration::Extent& extent = (*declaration.dims)[axis];
      if (!std::holds_alternative<int64_t>(extent)) extent = size;
    }
    model.Edit(*input.value).declaration = std::make_shared<Declaration>(std::move(declaration));
  }
  InferModel(model);
}

std::unique_ptr<Model> Subject::Copy() const {
  std::unique_ptr<Model> model = LoadSource(file_, options_);
  Edit(*model);
  FeedDrawsFromInputs(*model);
  return model;
}

NamedData Subject::Feed(const NamedData& inputs, uint64_t seed) const {
  NamedData feed = inputs;
  std::erase_if(feed, [&](const auto& entry) { return interface_.Input(entry.first) == nullptr; });
  AddDraws(draws_, seed, feed);
  return feed;
}

absl::StatusOr<Results> Subject::Read(absl::StatusOr<NamedData> outputs) const {
  if (!outputs.ok()) return outputs.status();
  Results results;
  if (const auto flag = outputs->find(kOverflowOutput); flag != outputs->end()) {
    results.has_overflowed = flag->second.tensor.Splat() == 1;
  }
  for (const auto& [name, axes] : metadata_.valid_rows) {
    for (const Metadata::PaddedAxis& padded : axes) {
      std::string fault =
          Trim(name, padded, (*outputs)[padded.count].tensor, (*outputs)[name].tensor);
      if (!fault.empty()) results.broken_promise = std::move(fault);
    }
  }
  std::erase_if(*outputs,
                [&](const auto& entry) { return interface_.Output(entry.first) == nullptr; });
  results.leaves = Flatten(*outputs);
  return results;
}

}  // namespace onnxfold::verify
