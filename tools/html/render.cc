#include "tools/html/render.h"

#include <inja/inja.hpp>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/text/display.h"

namespace onnxfold::html {
namespace {

using Json = nlohmann::json;
using Escape = std::string (*)(const std::string&);

std::string_view TemplateNamed(const std::string& name) {
  const std::map<std::string_view, std::string_view> templates = {
#include "templates.inc"
  };
  return templates.at(name.substr(0, name.find('.')));
}

// Leaves alone what is inert within a line, so that the file can also be read as it is.
std::string EscapeMarkdown(const std::string& text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const std::string_view before(text.data(), i);
    const char next = text[i + 1];
    const bool is_in_word =
        i > 0 && absl::ascii_isalnum(before.back()) && absl::ascii_isalnum(next);
    const bool makes_link =
        (c == ':' && next != ' ') || (c == '.' && absl::EndsWithIgnoreCase(before, "www"));
    if (absl::StrContains("\\`*[]|~$#@", c) || (c == '_' && !is_in_word) || makes_link) {
      escaped += '\\';
    }
    escaped += absl::StrContains("<>&", c) ? inja::htmlescape({c}) : std::string{c};
  }
  return escaped;
}

Json Escaped(const Json& data, Escape escape) {
  if (data.is_string()) return escape(Printable(data.get_ref<const std::string&>()));
  if (!data.is_structured()) return data;
  Json result(data.type());
  for (const auto& [key, value] : data.items()) {
    Json& place = data.is_array() ? result.emplace_back() : result[escape(Printable(key))];
    place = Escaped(value, escape);
  }
  return result;
}

// Such as 12,345.
std::string Grouped(int64_t number) {
  std::string text = absl::StrCat(number);
  for (int at = static_cast<int>(text.size()) - 3; at > (number < 0 ? 1 : 0); at -= 3) {
    text.insert(at, ",");
  }
  return text;
}

// Such as −12%, and empty for less than one percent.
std::string Change(double before, double after) {
  const double percent = before > 0 ? std::trunc(100 * (after - before) / before) : 0;
  return percent == 0 ? ""
                      : absl::StrFormat("%s%.0f%%", percent < 0 ? "−" : "+", std::abs(percent));
}

void AddFormats(inja::Environment& environment) {
  using Arguments = inja::Arguments;
  environment.add_callback("count", 1, [](Arguments& a) { return Grouped(*a[0]); });
  environment.add_callback("bytes", 1, [](Arguments& a) { return Scaled(*a[0], "B"); });
  environment.add_callback("amount", 1, [](Arguments& a) { return Scaled(*a[0], ""); });
  environment.add_callback("change", 2, [](Arguments& a) { return Change(*a[0], *a[1]); });
  environment.add_callback(
      "seconds", 1, [](Arguments& a) { return absl::StrFormat("%.2f", a[0]->get<double>()); });
  // JSON has no infinity, and writes null in its place.
  environment.add_callback("real", 1, [](Arguments& a) {
    return a[0]->is_null() ? "inf" : absl::StrFormat("%.3g", a[0]->get<double>());
  });
}

}  // namespace

std::string Render(const std::string& name, const Json& data) {
  inja::Environment environment;
  environment.set_line_statement("%%");  // The default is Markdown's mark for a heading.
  environment.set_search_included_templates_in_files(false);
  environment.set_include_callback([&](const std::filesystem::path&, const std::string& included) {
    return environment.parse(TemplateNamed(included));
  });
  AddFormats(environment);
  const Escape escape = name.ends_with(".md") ? EscapeMarkdown : inja::htmlescape;
  return environment.render(TemplateNamed(name), Escaped(data, escape));
}

}  // namespace onnxfold::html
