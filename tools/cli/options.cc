#include "tools/cli/options.h"

#include <CLI/CLI.hpp>

#include "absl/functional/overload.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/option_table.h"

namespace onnxfold::cli {
namespace {

void AddRepeated(CLI::App& app, const std::string& flag, const std::string& form,
                 const std::string& help, const std::function<void(const std::string&)>& read) {
  const auto read_all = [=](const std::vector<std::string>& arguments) {
    std::ranges::for_each(arguments, read);
  };
  app.add_option_function<std::vector<std::string>>(flag, read_all, help)
      ->type_name(form)
      ->allow_extra_args(false);
}

// An option of the form NAME<separator>VALUE. The name may hold the separator, and `parse` returns
// false on a bad value.
template <typename Value>
void AddNamed(CLI::App& app, const std::string& flag, const std::string& form, char separator,
              std::map<std::string, Value>& into, bool (*parse)(std::string_view, Value&),
              const std::string& help) {
  AddRepeated(app, flag, form, help, [=, &into](const std::string& argument) {
    const size_t split = argument.rfind(separator);
    Value value{};
    if (split == std::string::npos || split == 0 || !parse(argument.substr(split + 1), value)) {
      throw CLI::ValidationError(flag, absl::StrCat("expected ", form, ", not \"", argument, "\""));
    }
    const std::string name = argument.substr(0, split);
    if (into.try_emplace(name, value).first->second != value) {
      throw CLI::ValidationError(flag, "\"" + name + "\" is given twice");
    }
  });
}

bool ParseSize(std::string_view text, int64_t& size) {
  return absl::SimpleAtoi(text, &size) && size >= 0;
}

// Also 1x3x224x224 and [1, 3, 224, 224], as other tools print shapes.
bool ParseShape(std::string_view text, std::vector<int64_t>& shape) {
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty()) return true;
  for (const std::string_view size : absl::StrSplit(text, absl::ByAnyChar(",x"))) {
    if (!ParseSize(size, shape.emplace_back())) return false;
  }
  return true;
}

// With commas between. One within a name has a backslash in front.
void AppendNames(std::string_view list, OptionRow::Names& names) {
  bool continues = false;
  for (std::string_view piece : absl::StrSplit(list, ',')) {
    if (!continues && piece.empty()) continue;
    std::string& name = continues ? names.back() : names.emplace_back();
    const bool is_last = piece.end() == list.end();
    continues = !is_last && absl::ConsumeSuffix(&piece, "\\");
    absl::StrAppend(&name, piece, continues ? "," : "");
  }
}

void Add(CLI::App& app, const OptionRow& row, Options& options) {
  const std::string flag(row.flag);
  const std::string form(row.form);
  const std::string help(row.help);
  const auto add = absl::Overload{
      [&](bool& into) { app.add_flag(flag, into, help); },
      [&](OptionRow::Sizes& into) { AddNamed(app, flag, form, '=', into, ParseSize, help); },
      [&](OptionRow::Shapes& into) { AddNamed(app, flag, form, ':', into, ParseShape, help); },
      [&](OptionRow::Names& into) {
        AddRepeated(app, flag, form, help,
                    [&into](const std::string& list) { AppendNames(list, into); });
      },
      [&](auto& into) { app.add_option(flag, into, help)->type_name(form); },
  };
  std::visit([&](auto member) { add(options.*member); }, row.member);
}

// What follows the flag, for each time that it is given.
using Texts = std::vector<std::string>;

Texts TextsOf(bool /*is_set*/) { return {""}; }
Texts TextsOf(int number) { return {absl::StrCat("=", number)}; }
Texts TextsOf(const std::optional<int64_t>& number) { return {absl::StrCat("=", *number)}; }
Texts TextsOf(const std::string& text) { return {"=" + text}; }

Texts TextsOf(const OptionRow::Names& names) {
  Texts texts;
  for (const std::string& name : names) {
    texts.push_back("=" + absl::StrReplaceAll(name, {{",", "\\,"}}));
  }
  return texts;
}

Texts TextsOf(const OptionRow::Sizes& sizes) {
  Texts texts;
  for (const auto& [name, size] : sizes) texts.push_back(absl::StrCat("=", name, "=", size));
  return texts;
}

Texts TextsOf(const OptionRow::Shapes& shapes) {
  Texts texts;
  for (const auto& [name, shape] : shapes) {
    texts.push_back(absl::StrCat("=", name, ":", absl::StrJoin(shape, ",")));
  }
  return texts;
}

}  // namespace

void AddReadingOptions(CLI::App& app, Options& options) {
  for (const OptionRow& row : OptionTable()) {
    if (row.use == OptionRow::Use::kReading) Add(app, row, options);
  }
}

void AddOptimizingOptions(CLI::App& app, Options& options) {
  for (const OptionRow& row : OptionTable()) Add(app, row, options);
}

std::vector<std::string> ToArguments(const Options& options) {
  const Options defaults;
  std::vector<std::string> arguments;
  for (const OptionRow& row : OptionTable()) {
    const auto texts = [&](auto member) {
      return options.*member != defaults.*member ? TextsOf(options.*member) : Texts();
    };
    for (const std::string& text : std::visit(texts, row.member)) {
      arguments.push_back(absl::StrCat(row.flag, text));
    }
  }
  return arguments;
}

}  // namespace onnxfold::cli
