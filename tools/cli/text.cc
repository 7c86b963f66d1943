#include "tools/cli/text.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace onnxfold::cli {
namespace {

using Row = std::vector<std::string>;
using Counts = std::map<std::string, int64_t>;

// In characters of UTF-8.
size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

// `alignment` has an 'l' or an 'r' for each column.
std::string Table(std::string_view title, std::string_view alignment, std::vector<Row> rows) {
  if (rows.empty()) return {};
  constexpr size_t kWidestColumn = 56;  // A longer cell pushes only its own row.
  std::vector<size_t> widths(alignment.size());
  for (Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      if (Width(row[i]) <= kWidestColumn) widths[i] = std::max(widths[i], Width(row[i]));
    }
  }
  std::string text = title.empty() ? "" : absl::StrCat("\n", title, "\n");
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - std::min(widths[i], Width(row[i])), ' ');
      absl::StrAppend(&line, "  ", alignment[i] == 'r' ? gap + row[i] : row[i] + gap);
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string Lines(std::string_view title, const std::vector<std::string>& lines) {
  std::vector<Row> rows;
  for (const std::string& line : lines) rows.push_back({line});
  return Table(title, "l", rows);
}

// Such as "Conv 53, Relu 49", the most frequent first, wrapped into lines.
std::string Tally(std::string_view title, const Counts& counts) {
  constexpr size_t kLineWidth = 96;
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater<>(),
                           [](const auto& entry) { return entry.second; });
  std::vector<Row> lines;
  for (const auto& [name, count] : sorted) {
    const std::string item = absl::StrCat(name, " ", count);
    if (!lines.empty()) lines.back()[0] += ",";
    if (lines.empty() || lines.back()[0].size() + item.size() > kLineWidth) {
      lines.push_back({item});
    } else {
      absl::StrAppend(&lines.back()[0], " ", item);
    }
  }
  return Table(title, "l", lines);
}

int64_t Total(const Counts& counts) {
  const auto values = std::views::values(counts);
  return std::accumulate(values.begin(), values.end(), int64_t{0});
}

std::string BeforeAndAfter(const Report& report) {
  std::map<std::string, std::pair<int64_t, int64_t>> ops;
  for (const auto& [op, count] : report.before.ops) ops[op].first = count;
  for (const auto& [op, count] : report.after.ops) ops[op].second = count;
  std::vector<Row> rows = {{"", "before", "after"}};
  for (const auto& [op, counts] : ops) {
    if (counts.first == counts.second) continue;
    rows.push_back({op, absl::StrCat(counts.first), absl::StrCat(counts.second)});
  }
  rows.push_back(
      {"All nodes", absl::StrCat(Total(report.before.ops)), absl::StrCat(Total(report.after.ops))});
  rows.push_back({"Size", Scaled(report.before.bytes, "B"), Scaled(report.after.bytes, "B")});
  return Table("", "lrr", rows);
}

std::string Padding(const Report& report) {
  std::vector<Row> bounds;
  bounds.reserve(report.bounds.size());
  for (const Report::Bound& bound : report.bounds) {
    bounds.push_back({absl::StrCat("≤", bound.rows), bound.node, bound.reason});
  }
  std::vector<Row> outputs;
  outputs.reserve(report.padded_outputs.size());
  for (const Report::PaddedOutput& output : report.padded_outputs) {
    outputs.push_back({output.name, absl::StrCat("axis ", output.axis),
                       absl::StrCat("≤", output.rows), "counted by " + output.count});
  }
  std::string text = Table("Bounds", "rll", bounds) + Table("Padded outputs", "llrl", outputs);
  if (report.cost.largest_tensor_bytes == 0) return text;
  return text +
         Table("One run", "ll",
               {{"multiply-adds", std::string(absl::StripTrailingAsciiWhitespace(
                                      Scaled(report.cost.multiply_adds, "")))},
                {"largest tensor", absl::StrCat(Scaled(report.cost.largest_tensor_bytes, "B"), ", ",
                                                report.cost.largest_tensor)}});
}

std::string Explanation(const Report& report) {
  std::vector<Row> rewrites;
  std::vector<Row> misses;
  for (const Report::Step& step : report.explanation) {
    step.refusal.empty() ? rewrites.push_back({absl::StrCat(step.number), step.rule, step.node})
                         : misses.push_back({step.rule, step.node, step.refusal});
  }
  const std::string text = Table("Rewrites", "rll", rewrites) +
                           Table("Near misses", "lll", misses) +
                           Lines("What became of it", report.node_explanation);
  return text.empty() ? text : text.substr(1) + "\n";
}

// With the shapes of the first inputs.
Row RowOf(const Verification::Trial& trial) {
  constexpr size_t kWidth = 40;
  std::string shapes;
  for (const auto& [name, dims] : trial.shapes) {
    if (shapes.size() > kWidth) {
      shapes += " ...";
      break;
    }
    absl::StrAppend(&shapes, shapes.empty() ? "" : " ", name, "[", absl::StrJoin(dims, ","), "]");
  }
  return {trial.name, shapes, NameOf(trial.outcome), trial.detail};
}

Row RowOf(const Verification::Coverage& site) {
  const auto print = [](std::string* out, int64_t rows) {
    *out += rows < 0 ? "-" : absl::StrCat(rows);
  };
  return {site.node, absl::StrJoin(site.rows, " ", print), site.gap};
}

// Such as float[≤100, 4].
std::string TypeOf(const Analysis::Value& value) {
  if (!value.dims) return value.type + (value.type == "container" ? "" : "[...]");
  const auto print = [](std::string* out, const Analysis::Extent& extent) {
    const bool is_padded = extent.is_data_dependent && !extent.bound.empty();
    absl::StrAppend(out, is_padded ? "≤" + extent.bound : extent.expression);
  };
  return absl::StrCat(value.type, "[", absl::StrJoin(*value.dims, ", ", print), "]");
}

Row RowOf(const Analysis::Value& value) {
  std::vector<std::string> counts;
  for (const Analysis::Extent& extent : value.dims.value_or(std::vector<Analysis::Extent>{})) {
    if (extent.is_data_dependent) counts.push_back(extent.expression);
  }
  std::string remark = counts.empty() ? "" : "valid: " + absl::StrJoin(counts, ", ");
  if (!value.contents.empty())
    remark = absl::StrCat("= [", absl::StrJoin(value.contents, ", "), "]");
  return {std::string(size_t{2} * value.depth, ' ') + value.name, value.op, TypeOf(value), remark};
}

Row RowOf(const Analysis::Symbol& symbol) {
  const std::string value = absl::StrCat("\"", symbol.value, "\"");
  std::string meaning = absl::StrCat("extent ", symbol.index, " of ", value);
  if (symbol.kind == "count") meaning = "the nonzero elements of " + value;
  if (symbol.kind == "element") meaning = absl::StrCat("element ", symbol.index, " of ", value);
  return {symbol.name, symbol.max ? absl::StrCat("≤", *symbol.max) : "unbounded",
          absl::StrCat("from ", symbol.node, ": ", meaning)};
}

}  // namespace

std::string ToText(const Report& report, double seconds) {
  Counts left;
  for (const Finding& finding : report.findings)
    ++left[finding.op.empty() ? finding.node : finding.op];
  return absl::StrCat(Explanation(report), BeforeAndAfter(report),
                      Tally("Rules fired", report.rules_fired), Padding(report),
                      Tally("Left to the CPU (onnxfold check says why)", left),
                      Lines("Notes", report.notes), absl::StrFormat("\nDone in %.3f s\n", seconds));
}

std::string ToText(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings) {
    absl::StrAppend(&text, finding.is_silent ? "wrong    " : "refused  ", Printable(finding.node),
                    ": ", Printable(finding.reason),
                    "\n         remedy: ", Printable(finding.remedy), "\n");
  }
  const int64_t silent = std::ranges::count_if(findings, &Finding::is_silent);
  return text +
         absl::StrFormat("%d refused, %d silently wrong\n", std::ssize(findings) - silent, silent);
}

std::string ToText(const Verification& verification) {
  std::vector<Row> trials;
  for (const Verification::Trial& trial : verification.trials) trials.push_back(RowOf(trial));
  std::vector<Row> outputs;
  for (const auto& [name, values, max_error] : verification.outputs) {
    if (values == 0) continue;
    outputs.push_back({name, absl::StrCat(values, " values"),
                       max_error == 0 ? "equal" : absl::StrFormat("within %.2g", max_error)});
  }
  std::vector<Row> sites;
  for (const Verification::Coverage& site : verification.coverage) sites.push_back(RowOf(site));
  return absl::StrCat(
      "Verification with ONNX Runtime ", Printable(verification.onnxruntime_version), ", seed ",
      verification.seed, "\n", Table("Inputs", "llll", trials), Table("Outputs", "lrl", outputs),
      Table("Valid rows, branches and iterations", "lll", sites),
      Lines("Notes", verification.notes),
      verification.passed() ? "\nPassed: " + Printable(verification.summary) + "\n" : "");
}

std::string ToText(const Analysis& analysis) {
  std::vector<Row> inputs;
  std::vector<Row> values;
  std::vector<Row> outputs;
  for (const Analysis::Value& value : analysis.values) {
    (value.op.empty() && value.depth == 0 ? inputs : values).push_back(RowOf(value));
    if (value.is_output) outputs.push_back(RowOf(value));
  }
  std::vector<Row> counts;
  std::vector<Row> dims;
  for (const Analysis::Symbol& symbol : analysis.symbols) {
    if (symbol.kind != "input") (symbol.is_data_dependent ? counts : dims).push_back(RowOf(symbol));
  }
  return absl::StrCat("IR version ", analysis.ir_version, ", opset ", analysis.opset, ", ",
                      Total(analysis.ops), " nodes\n", Table("Values", "llll", values),
                      Tally("Operators", analysis.ops), Table("Inputs", "llll", inputs),
                      Table("Outputs", "llll", outputs), Table("Unknown dims", "lrl", dims),
                      Table("Valid rows", "lrl", counts));
}

std::string ToText(const std::vector<RuleInfo>& rules) {
  std::vector<Row> rows;
  for (const RuleInfo& rule : rules) rows.push_back({rule.name, rule.summary});
  return Table("", "ll", rows);
}

std::string ToMarkdown(const std::vector<RuleInfo>& rules) {
  std::string text = "| Rule | What it does |\n|---|---|\n";
  for (const RuleInfo& rule : rules) {
    const std::string summary = absl::StrReplaceAll(rule.summary, {{"|", "\\|"}, {"*", "\\*"}});
    absl::StrAppend(&text, "| `", rule.name, "` | ", summary, " |\n");
  }
  return text;
}

}  // namespace onnxfold::cli
