#include "tools/runtime/onnxruntime.h"

#include <dlfcn.h>
#include <onnxruntime_c_api.h>

#include <cstring>
#include <functional>

#include "absl/strings/str_cat.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

constexpr const char* kLibrary = "libonnxruntime.so.1";
// The oldest that has every call made here.
constexpr uint32_t kApiVersion = 10;

template <typename T>
using Owned = std::unique_ptr<T, std::function<void(T*)>>;

class Session {
 public:
  Session(const OrtApi& api, OrtEnv* env, std::string_view model) : api_(api) {
    const auto options = Create(api_.ReleaseSessionOptions, api_.CreateSessionOptions);
    Check(api_.SetIntraOpNumThreads(options.get(), 1));
    Check(api_.SetSessionGraphOptimizationLevel(options.get(), ORT_DISABLE_ALL));
    Check(api_.SetSessionLogSeverityLevel(options.get(), ORT_LOGGING_LEVEL_FATAL));
    Check(api_.GetAllocatorWithDefaultOptions(&allocator_));
    session_ = Create(api_.ReleaseSession, api_.CreateSessionFromArray, env, model.data(),
                      model.size(), options.get());
  }

  NamedTensors Run(const NamedTensors& inputs) {
    std::vector<Owned<OrtValue>> owned;
    std::vector<const char*> input_names;
    std::vector<const OrtValue*> input_values;
    for (const auto& [name, tensor] : inputs) {
      input_names.push_back(name.c_str());
      input_values.push_back(owned.emplace_back(ToValue(tensor)).get());
    }
    const std::vector<std::string> names = OutputNames();
    std::vector<const char*> output_names;
    output_names.reserve(names.size());
    for (const std::string& name : names) output_names.push_back(name.c_str());
    std::vector<OrtValue*> output_values(names.size());
    Check(api_.Run(session_.get(), nullptr, input_names.data(), input_values.data(), inputs.size(),
                   output_names.data(), names.size(), output_values.data()));
    for (OrtValue* value : output_values) owned.emplace_back(value, api_.ReleaseValue);
    NamedTensors outputs;
    for (size_t i = 0; i < names.size(); ++i) outputs[names[i]] = ToTensor(output_values[i]);
    return outputs;
  }

 private:
  void Check(OrtStatus* status) const {
    if (status == nullptr) return;
    const Owned<OrtStatus> owned(status, api_.ReleaseStatus);
    Fail("%s", api_.GetErrorMessage(status));
  }

  // Calls a function whose last parameter receives a new object.
  template <typename T>
  Owned<T> Create(void (*release)(T*), auto create, auto... arguments) const {
    T* object = nullptr;
    Check(create(arguments..., &object));
    return {object, release};
  }

  std::vector<std::string> OutputNames() const {
    size_t count = 0;
    Check(api_.SessionGetOutputCount(session_.get(), &count));
    std::vector<std::string> names;
    for (size_t i = 0; i < count; ++i) {
      char* name = nullptr;
      Check(api_.SessionGetOutputName(session_.get(), i, allocator_, &name));
      names.emplace_back(name);
      Check(api_.AllocatorFree(allocator_, name));
    }
    return names;
  }

  char* DataOf(OrtValue* value) const {
    void* data = nullptr;
    Check(api_.GetTensorMutableData(value, &data));
    return static_cast<char*>(data);
  }

  Owned<OrtValue> ToValue(const Tensor& tensor) const {
    if (tensor.type() == DType::kString) Fail("an input is a tensor of strings");
    auto value =
        Create(api_.ReleaseValue, api_.CreateTensorAsOrtValue, allocator_, tensor.dims().data(),
               tensor.dims().size(), static_cast<ONNXTensorElementDataType>(tensor.type()));
    if (tensor.size() > 0) tensor.ReadBytes()->copy(DataOf(value.get()), tensor.byte_size());
    return value;
  }

  Tensor ToTensor(OrtValue* value) const {
    int is_tensor = 0;
    Check(api_.IsTensor(value, &is_tensor));
    if (is_tensor == 0) Fail("an output is not a tensor");
    const auto info = Create(api_.ReleaseTensorTypeAndShapeInfo, api_.GetTensorTypeAndShape, value);
    ONNXTensorElementDataType number{};
    size_t rank = 0;
    Check(api_.GetTensorElementType(info.get(), &number));
    Check(api_.GetDimensionsCount(info.get(), &rank));
    Ints dims(rank);
    Check(api_.GetDimensions(info.get(), dims.data(), rank));
    const DType type = DTypeFromNumber(number);
    if (BitsOf(type) == 0) Fail("an output is not a tensor of numbers");
    const auto size = static_cast<size_t>(ByteCount(type, dims));
    return Tensor::FromBytes(type, dims, size > 0 ? std::string(DataOf(value), size) : "");
  }

  const OrtApi& api_;
  OrtAllocator* allocator_ = nullptr;
  Owned<OrtSession> session_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<OnnxRuntime>> OnnxRuntime::Open() {
  // Never closed: the library does not survive being unloaded.
  void* library = dlopen(kLibrary, RTLD_LAZY | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "OrtGetApiBase") : nullptr;
  if (entry == nullptr) return absl::UnavailableError(absl::StrCat("cannot open ", kLibrary));
  const OrtApi* api = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)()->GetApi(kApiVersion);
  if (api == nullptr) return absl::UnavailableError(absl::StrCat(kLibrary, " is too old"));
  OrtEnv* env = nullptr;
  if (OrtStatus* status = api->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "onnxfold", &env)) {
    const Owned<OrtStatus> owned(status, api->ReleaseStatus);
    return absl::UnavailableError(api->GetErrorMessage(status));
  }
  return std::unique_ptr<OnnxRuntime>(new OnnxRuntime(api, env));
}

OnnxRuntime::~OnnxRuntime() { api_->ReleaseEnv(env_); }

absl::StatusOr<NamedTensors> OnnxRuntime::Run(std::string_view model,
                                              const NamedTensors& inputs) const {
  try {
    return Session(*api_, env_, model).Run(inputs);
  } catch (const Error& error) {
    return absl::Status(error.code(), error.what());
  }
}

}  // namespace onnxfold
