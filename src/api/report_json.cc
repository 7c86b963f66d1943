#include "api/json.h"

namespace onnxfold {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Finding, node, op, reason, remedy, is_silent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Report::Size, ops, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Report::Bound, node, rows, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Report::PaddedOutput, name, axis, rows, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Report::Cost, multiply_adds, largest_tensor,
                                                  largest_tensor_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Report::Step, rule, node, refusal, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Report::Box, kind, title, caption, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Report::Example, rule, node, before, after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Report, before, after, rules_fired, bounds,
                                                  padded_outputs, cost, steps, explanation,
                                                  node_explanation, examples, target, findings,
                                                  notes)

namespace {

using Json = nlohmann::json;

Json OrNull(const std::optional<int64_t>& number) { return number ? Json(*number) : Json(); }

Json ToObject(const Analysis::Value& value) {
  Json dims;
  Json bounds;
  if (value.dims) {
    dims = bounds = Json::array();
    for (const Analysis::Extent& extent : *value.dims) {
      dims.push_back(extent.constant ? Json(*extent.constant) : Json(extent.expression));
      bounds.push_back(OrNull(extent.max));
    }
  }
  return {{"name", value.name}, {"op", value.op},       {"type", value.type},        {"dims", dims},
          {"bounds", bounds},   {"depth", value.depth}, {"contents", value.contents}};
}

Json ToObject(const Analysis::Symbol& symbol) {
  return {{"name", symbol.name},       {"kind", symbol.kind},
          {"value", symbol.value},     {"index", symbol.index},
          {"node", symbol.node},       {"min", OrNull(symbol.min)},
          {"max", OrNull(symbol.max)}, {"data_dependent", symbol.is_data_dependent}};
}

}  // namespace

Json ToObject(const Report& report) { return report; }

std::string ToJson(const Report& report) { return Dump(report); }

std::string ToJson(const std::vector<Finding>& findings) { return Dump({{"findings", findings}}); }

std::string ToJson(const Analysis& analysis) {
  Json json = {{"ir_version", analysis.ir_version},
               {"opset", analysis.opset},
               {"ops", analysis.ops},
               {"values", Json::array()},
               {"symbols", Json::array()}};
  for (const Analysis::Value& value : analysis.values) json["values"].push_back(ToObject(value));
  for (const Analysis::Symbol& symbol : analysis.symbols)
    json["symbols"].push_back(ToObject(symbol));
  return Dump(json);
}

}  // namespace onnxfold
