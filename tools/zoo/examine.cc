#include "tools/zoo/examine.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/guard.h"
#include "api/json.h"
#include "onnxfold/onnxfold.h"
#include "tools/runtime/evaluator.h"
#include "tools/verify/json.h"
#include "tools/zoo/checks.h"
#include "tools/zoo/request.h"

namespace onnxfold::zoo {
namespace {

Failure FailureOf(std::string kind, const absl::Status& status, const Entry& entry) {
  constexpr size_t kMostLines = 40;
  const std::string_view text = absl::StripPrefix(status.message(), entry.file.string() + ": ");
  // Only a list of obstacles has several lines. Any other line break is part of a name.
  if (!absl::IsFailedPrecondition(status)) return {std::move(kind), std::string(text)};
  Failure failure{std::move(kind)};
  for (std::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
    line = absl::StripAsciiWhitespace(line);
    if (failure.message.empty() || failure.message.ends_with(':')) {
      absl::StrAppend(&failure.message, failure.message.empty() ? "" : " ", line);
    } else {
      failure.details.emplace_back(line);
    }
  }
  if (const size_t count = failure.details.size(); count > kMostLines) {
    failure.details.resize(kMostLines);
    failure.details.push_back(absl::StrCat("and ", count - kMostLines, " more lines"));
  }
  return failure;
}

Failure FailureOf(const Verification& verification) {
  Failure failure{verification.culprit ? "rewrite" : "verify", verification.summary};
  if (verification.culprit) {
    const auto& [step, rule, node] = *verification.culprit;
    failure.details = {
        absl::StrCat("Step ", step, " is at fault: ", rule, node.empty() ? "" : " at ", node)};
  }
  return failure;
}

int64_t CountDynamicDims(const Analysis& analysis) {
  std::set<std::string> extents;
  int64_t unranked = 0;
  for (const Analysis::Value& value : analysis.values) {
    if (!value.dims) {
      unranked += value.type != "container" ? 1 : 0;
      continue;
    }
    for (const Analysis::Extent& extent : *value.dims) {
      if (!extent.constant) extents.insert(extent.expression);
    }
  }
  return std::ssize(extents) + unranked;
}

Measures Measure(const Report& report, const std::filesystem::path& result) {
  Measures measures{.bytes = report.after.bytes,
                    .dynamic_dims = CountDynamicDims(ValueOrThrow(AnalyzeFile(result))),
                    .fallback_nodes = std::ssize(report.findings),
                    .ops = report.after.ops};
  for (const auto& [op, count] : measures.ops) measures.nodes += count;
  return measures;
}

VerifiedReport Optimize(Request request, const std::filesystem::path& output, Row& row) {
  const auto attempt = [&] {
    row.command = CommandFor(request);
    Options options = request.options;
    options.examples = true;
    options.evaluator = OnnxRuntimeEvaluator(request.verify.onnxruntime);
    return OptimizeAndVerify(request.model, output, options, request.verify);
  };
  absl::StatusOr<VerifiedReport> verified = attempt();
  if (!absl::IsFailedPrecondition(verified.status()) || !PinToData(request)) {
    return ValueOrThrow(std::move(verified));
  }
  VerifiedReport pinned = ValueOrThrow(attempt());
  pinned.report.notes.emplace_back("Its inputs were pinned to the shapes of its first data set.");
  return pinned;
}

}  // namespace

Row Examine(const Entry& entry, const Settings& shared, const VerifyOptions& verify_options,
            const std::filesystem::path& output) {
  Row row;
  std::string stage = "file";
  try {
    CheckIdentity(entry);
    stage = "optimize";
    const auto [report, verification] =
        Optimize(RequestFor(entry, shared, verify_options), output, row);
    row.report = ToObject(report);
    row.report["verification"] = verification;
    if (!verification.passed()) {
      row.failures = {FailureOf(verification)};
      return row;
    }
    stage = "check";
    CheckValidity(entry.file, output);
    row.result = Measure(report, output);
  } catch (...) {
    row.failures = {FailureOf(stage, StatusOfException({}), entry)};
  }
  return row;
}

}  // namespace onnxfold::zoo
