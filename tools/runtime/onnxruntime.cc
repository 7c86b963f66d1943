#include "tools/runtime/onnxruntime.h"

#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include "absl/strings/str_cat.h"
#include "onnxfold/ir/error.h"
#include "tools/runtime/python_package.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;

constexpr const char* kLibrary = "libonnxruntime.so.1";
// The oldest that has every call made here.
constexpr uint32_t kApiVersion = 10;

template <typename T>
using Owned = std::shared_ptr<T>;

// The C API, with exceptions and owners.
class Api {
 public:
  explicit Api(const OrtApi& api) : api_(&api) {
    allocator_ = Get<OrtAllocator*>(api_->GetAllocatorWithDefaultOptions);
  }

  Owned<OrtSessionOptions> Options(const std::vector<fs::path>& custom_op_libraries) const {
    const auto options = Create(api_->ReleaseSessionOptions, api_->CreateSessionOptions);
    // With more threads, a scatter to one place twice gives either result.
    Check(api_->SetIntraOpNumThreads(options.get(), 1));
    Check(api_->SetSessionGraphOptimizationLevel(options.get(), ORT_DISABLE_ALL));
    Check(api_->SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_FATAL));
    for (const fs::path& library : custom_op_libraries) {
      try {
        Get<void*>(api_->RegisterCustomOpsLibrary, options.get(), fs::absolute(library).c_str());
      } catch (const Error& error) {
        throw Error(absl::StatusCode::kUnavailable,
                    absl::StrCat("cannot use ", library.string(), ": ", error.what()));
      }
    }
    return options;
  }

  // `create` is one of the functions that make a session.
  Session NewSession(auto create, auto... arguments) const {
    const auto session = Create(api_->ReleaseSession, create, arguments...);
    return [api = *this, session, names = OutputNames(session.get())](const NamedData& inputs) {
      return api.Run(session.get(), inputs, names);
    };
  }

 private:
  void Check(OrtStatus* status) const {
    if (status == nullptr) return;
    const Owned<OrtStatus> owned(status, api_->ReleaseStatus);
    Fail("%s", api_->GetErrorMessage(status));
  }

  // These call a function whose last parameter receives the result.
  template <typename T>
  T Get(auto get, auto... arguments) const {
    T result{};
    Check(get(arguments..., &result));
    return result;
  }
  template <typename T>
  Owned<T> Create(void (*release)(T*), auto create, auto... arguments) const {
    return {Get<T*>(create, arguments...), release};
  }

  std::vector<std::string> OutputNames(OrtSession* session) const {
    std::vector<std::string> names(Get<size_t>(api_->SessionGetOutputCount, session));
    for (size_t i = 0; i < names.size(); ++i) {
      char* name = Get<char*>(api_->SessionGetOutputName, session, i, allocator_);
      names[i] = name;
      Check(api_->AllocatorFree(allocator_, name));
    }
    return names;
  }

  NamedData Run(OrtSession* session, const NamedData& inputs,
                const std::vector<std::string>& names) const {
    std::vector<Owned<OrtValue>> owned;
    std::vector<const char*> input_names;
    std::vector<const OrtValue*> input_values;
    for (const auto& [name, datum] : inputs) {
      if (datum.kind == Datum::Kind::kNothing) continue;
      input_names.push_back(name.c_str());
      input_values.push_back(owned.emplace_back(ToValue(datum)).get());
    }
    std::vector<OrtValue*> values(names.size());
    Check(api_->Run(session, nullptr, input_names.data(), input_values.data(), input_values.size(),
                    CStrings(names).data(), names.size(), values.data()));
    for (OrtValue* value : values) owned.emplace_back(value, api_->ReleaseValue);
    NamedData outputs;
    for (size_t i = 0; i < names.size(); ++i) outputs[names[i]] = ToDatum(values[i]);
    return outputs;
  }

  static std::vector<const char*> CStrings(const std::vector<std::string>& strings) {
    std::vector<const char*> pointers;
    for (const std::string& text : strings) pointers.push_back(text.c_str());
    return pointers;
  }

  char* DataOf(OrtValue* value) const {
    return static_cast<char*>(Get<void*>(api_->GetTensorMutableData, value));
  }

  Owned<OrtValue> ToValue(const Tensor& tensor) const {
    auto value =
        Create(api_->ReleaseValue, api_->CreateTensorAsOrtValue, allocator_, tensor.dims().data(),
               tensor.dims().size(), static_cast<ONNXTensorElementDataType>(tensor.type()));
    if (tensor.size() == 0) return value;
    if (tensor.type() == DType::kString) {
      Check(api_->FillStringTensor(value.get(), CStrings(tensor.strings()).data(), tensor.size()));
    } else {
      tensor.ReadBytes()->copy(DataOf(value.get()), tensor.byte_size());
    }
    return value;
  }

  Owned<OrtValue> ToValue(const Datum& datum) const {
    if (datum.kind == Datum::Kind::kTensor) return ToValue(datum.tensor);
    std::vector<Owned<OrtValue>> owned;
    std::vector<const OrtValue*> items;
    for (const Datum& item : datum.items) items.push_back(owned.emplace_back(ToValue(item)).get());
    return Create(api_->ReleaseValue, api_->CreateValue, items.data(), items.size(),
                  datum.kind == Datum::Kind::kMap ? ONNX_TYPE_MAP : ONNX_TYPE_SEQUENCE);
  }

  std::vector<std::string> StringsOf(OrtValue* value, size_t count) const {
    std::vector<std::string> strings(count);
    for (size_t i = 0; i < count; ++i) {
      strings[i].resize(Get<size_t>(api_->GetStringTensorElementLength, value, i));
      Check(api_->GetStringTensorElement(value, strings[i].size(), i, strings[i].data()));
    }
    return strings;
  }

  Tensor ToTensor(OrtValue* value) const {
    const auto info =
        Create(api_->ReleaseTensorTypeAndShapeInfo, api_->GetTensorTypeAndShape, value);
    Ints dims(Get<size_t>(api_->GetDimensionsCount, info.get()));
    Check(api_->GetDimensions(info.get(), dims.data(), dims.size()));
    const DType type =
        DTypeFromNumber(Get<ONNXTensorElementDataType>(api_->GetTensorElementType, info.get()));
    if (type == DType::kUndefined) Fail("an output has an unknown element type");
    if (type == DType::kString) {
      return Tensor::FromStrings(dims, StringsOf(value, ElementCount(dims)));
    }
    const auto size = static_cast<size_t>(ByteCount(type, dims));
    return Tensor::FromBytes(type, dims, size > 0 ? std::string(DataOf(value), size) : "");
  }

  Datum ToDatum(OrtValue* value) const {
    if (value == nullptr || Get<int>(api_->HasValue, value) == 0) {
      return {.kind = Datum::Kind::kNothing};
    }
    const auto type = Get<ONNXType>(api_->GetValueType, value);
    if (type == ONNX_TYPE_TENSOR) return {ToTensor(value)};
    if (type != ONNX_TYPE_SEQUENCE && type != ONNX_TYPE_MAP) Fail("an output is sparse or opaque");
    Datum datum{.kind = type == ONNX_TYPE_MAP ? Datum::Kind::kMap : Datum::Kind::kSequence};
    const auto count = static_cast<int>(Get<size_t>(api_->GetValueCount, value));
    for (int i = 0; i < count; ++i) {
      datum.items.push_back(
          ToDatum(Create(api_->ReleaseValue, api_->GetValue, value, i, allocator_).get()));
    }
    return datum;
  }

  const OrtApi* api_;
  OrtAllocator* allocator_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<OnnxRuntime>> OnnxRuntime::Open(const fs::path& library) {
  // The loader would search for a name without a folder.
  const std::string name = library.empty() ? kLibrary : fs::absolute(library).string();
  // Never closed: the library does not survive being unloaded.
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr && library.empty()) {
    if (const fs::path packaged = LibraryOfPythonPackage(); !packaged.empty())
      return Open(packaged);
  }
  if (handle == nullptr) return absl::UnavailableError(absl::StrCat("cannot open ", dlerror()));
  void* entry = dlsym(handle, "OrtGetApiBase");
  if (entry == nullptr) return absl::UnavailableError(name + " is not ONNX Runtime");
  const OrtApiBase* base = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  const OrtApi* api = base->GetApi(kApiVersion);
  if (api == nullptr) return absl::UnavailableError(name + " is older than ONNX Runtime 1.10");
  OrtEnv* env = nullptr;
  if (OrtStatus* status = api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "onnxfold", &env)) {
    const Owned<OrtStatus> owned(status, api->ReleaseStatus);
    return absl::UnavailableError(api->GetErrorMessage(status));
  }
  return std::unique_ptr<OnnxRuntime>(new OnnxRuntime(api, env, base->GetVersionString()));
}

OnnxRuntime::~OnnxRuntime() { api_->ReleaseEnv(env_); }

Session OnnxRuntime::Load(const fs::path& model,
                          const std::vector<fs::path>& custom_op_libraries) const {
  const Api api(*api_);
  return api.NewSession(api_->CreateSession, env_, model.c_str(),
                        api.Options(custom_op_libraries).get());
}

absl::StatusOr<NamedTensors> OnnxRuntime::Run(std::string_view model,
                                              const NamedTensors& inputs) const {
  try {
    const Api api(*api_);
    const Session session = api.NewSession(api_->CreateSessionFromArray, env_, model.data(),
                                           model.size(), api.Options({}).get());
    NamedData data;
    for (const auto& [name, tensor] : inputs) data[name] = {tensor};
    NamedTensors outputs;
    for (const auto& [name, datum] : session(data)) {
      if (BitsOf(datum.tensor.type()) == 0) Fail("an output is not a tensor of numbers");
      outputs[name] = datum.tensor;
    }
    return outputs;
  } catch (const Error& error) {
    return absl::Status(error.code(), error.what());
  }
}

}  // namespace onnxfold
