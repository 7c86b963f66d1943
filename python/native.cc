// The module onnxfold._native. Options come in as JSON and reports go out as JSON, so that neither
// is described a second time. No protobuf object crosses, since Python has a protobuf of its own.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>

#include <chrono>

#include "absl/functional/overload.h"
#include "api/guard.h"
#include "api/json.h"
#include "api/option_table.h"
#include "api/source.h"
#include "io/json_file.h"
#include "tools/runtime/evaluator.h"
#include "tools/verify/json.h"
#include "tools/verify/verify.h"

namespace onnxfold {
namespace {

namespace fs = std::filesystem;
namespace nb = nanobind;

using PythonSource = std::variant<nb::bytes, fs::path>;

Source ToSource(const PythonSource& source) {
  const auto* bytes = std::get_if<nb::bytes>(&source);
  if (bytes == nullptr) return std::get<fs::path>(source);
  return std::string_view(bytes->c_str(), bytes->size());
}

ModelSource ToModelSource(const Source& source) {
  const auto* bytes = std::get_if<std::string_view>(&source);
  if (bytes == nullptr) return std::get<fs::path>(source);
  return SerializedModel{std::string(*bytes)};
}

[[noreturn]] void Raise(const char* kind, const absl::Status& status) {
  const nb::bytes message(status.message().data(), status.message().size());
  const nb::object error = nb::module_::import_("onnxfold.errors").attr("_error")(kind, message);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

VerifyOptions ParseVerifyOptions(std::string_view text) try {
  const nlohmann::json json = ParseJson(text, "the options of verify");
  JsonObject object(json, "the options of verify");
  VerifyOptions options;
  object.Read("data", options.data);
  object.Read("trials", options.trials);
  object.Read("seed", options.seed);
  object.Read("rtol", options.rtol);
  object.Read("atol", options.atol);
  object.Read("onnxruntime", options.onnxruntime);
  object.Read("custom_op_libraries", options.custom_op_libraries);
  object.Read("run_timeout", options.run_timeout);
  object.Read("save_input", options.save_input);
  object.RefuseOthers();
  return options;
} catch (const Error&) {
  Raise("OPTION", StatusOfException({}));
}

// The options of one call into the library, which runs without the GIL.
class Work {
 public:
  Work(std::string_view json, nb::object progress) : progress_(std::move(progress)) {
    if (const absl::Status status = ParseOptions(json, options_); !status.ok()) {
      Raise("OPTION", status);
    }
    options_.progress = [this](const Progress& now) { return GoesOn(now); };
  }
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  void FoldWith(const fs::path& onnxruntime) {
    options_.evaluator = OnnxRuntimeEvaluator(onnxruntime);
  }

  template <typename Function>
  auto Run(Function function) {
    auto result = [&] {
      const nb::gil_scoped_release released;
      return function(options_);
    }();
    if (raised_) std::rethrow_exception(raised_);
    if (!result.ok()) {
      Raise(absl::StatusCodeToString(result.status().code()).c_str(), result.status());
    }
    return *std::move(result);
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Also lets Ctrl-C through. Taking the GIL can take milliseconds, so it is not done each time.
  bool GoesOn(const Progress& now) {
    constexpr std::chrono::milliseconds kInterval(50);
    const bool has_news = !progress_.is_none() && std::exchange(stage_, now.stage) != now.stage;
    if (!has_news && Clock::now() - last_call_ < kInterval) return true;
    const nb::gil_scoped_acquire held;
    last_call_ = Clock::now();
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      return progress_.is_none() || !progress_(now.stage, now.fraction).is(nb::bool_(false));
    } catch (const nb::python_error&) {
      raised_ = std::current_exception();
      return false;
    }
  }

  Options options_;
  nb::object progress_;
  std::string_view stage_;
  Clock::time_point last_call_ = Clock::now();
  std::exception_ptr raised_;
};

// Returns the report, and without `output` the serialized result.
nb::tuple OptimizeModel(const PythonSource& model, const std::optional<fs::path>& output,
                        std::string_view json, nb::object progress, const fs::path& onnxruntime) {
  nb::object bytes = nb::none();
  const auto allocate = [&](size_t size) {
    const nb::gil_scoped_acquire held;
    bytes = nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
    if (!bytes.is_valid()) {
      PyErr_Clear();
      throw std::bad_alloc();
    }
    return PyBytes_AsString(bytes.ptr());
  };
  Work work(json, std::move(progress));
  work.FoldWith(onnxruntime);
  const Report report = work.Run([&, source = ToSource(model)](const Options& options) {
    return OptimizeSource(source, output ? Destination(*output) : allocate, options);
  });
  return nb::make_tuple(ToJson(report), bytes);
}

nb::tuple OptimizeAndVerifyModel(const PythonSource& model, const std::optional<fs::path>& output,
                                 std::string_view json, nb::object progress,
                                 std::string_view verify_json) {
  const VerifyOptions verifying = ParseVerifyOptions(verify_json);
  Work work(json, std::move(progress));
  work.FoldWith(verifying.onnxruntime);
  SerializedModel result;
  const auto [report, verification] =
      work.Run([&, source = ToSource(model)](const Options& options) {
        return output ? OptimizeAndVerify(ToModelSource(source), *output, options, verifying)
                      : OptimizeAndVerify(ToModelSource(source), result, options, verifying);
      });
  nlohmann::json object = ToObject(report);
  object["verification"] = verification;
  return nb::make_tuple(Dump(object), nb::bytes(result.bytes.data(), result.bytes.size()));
}

std::string VerifyModel(const PythonSource& original, const PythonSource& result,
                        std::string_view json, std::string_view verify_json) {
  const VerifyOptions verifying = ParseVerifyOptions(verify_json);
  const auto verify = [&, a = ToSource(original), b = ToSource(result)](const Options& options) {
    return Verify(ToModelSource(a), ToModelSource(b), verifying, options);
  };
  return Dump(Work(json, nb::none()).Run(verify));
}

template <auto Entry>
std::string ReadModel(const PythonSource& model, std::string_view json) {
  return ToJson(Work(json, nb::none()).Run(std::bind_front(Entry, ToSource(model))));
}

nb::list ListOptions() {
  const auto annotation = absl::Overload{
      [](bool Options::*) { return "bool"; },
      [](int Options::*) { return "int"; },
      [](std::optional<int64_t> Options::*) { return "int"; },
      [](OptionRow::Names Options::*) { return "Sequence[str]"; },
      [](OptionRow::Sizes Options::*) { return "Mapping[str, int]"; },
      [](OptionRow::Shapes Options::*) { return "Mapping[str, Sequence[int]]"; },
      [](auto /*text*/) { return "str | os.PathLike[str]"; },
  };
  nb::list rows;
  for (const OptionRow& row : OptionTable()) {
    rows.append(nb::make_tuple(row.key, row.flag, std::visit(annotation, row.member),
                               row.use == OptionRow::Use::kReading, row.help));
  }
  return rows;
}

}  // namespace
}  // namespace onnxfold

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace onnxfold;
  using nanobind::arg;
  module.attr("version") = Version();
  module.def("option_table", ListOptions);
  module.def("optimize", OptimizeModel, arg(), arg().none(), arg(), arg().none(), arg());
  module.def("optimize_and_verify", OptimizeAndVerifyModel, arg(), arg().none(), arg(),
             arg().none(), arg());
  module.def("verify", VerifyModel);
  module.def("inspect", ReadModel<AnalyzeSource>);
  module.def("check", ReadModel<CheckSource>);
}
