#include "tools/html/layout.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "absl/strings/str_format.h"
#include "onnxfold/ir/error.h"
#include "tools/text/display.h"

namespace onnxfold::html {
namespace {

using Json = nlohmann::json;

// In pixels. The font is monospaced, so that widths are known without measuring.
constexpr double kTitleAdvance = 7.3;
constexpr double kCaptionAdvance = 6.1;
constexpr double kPadding = 9;
constexpr double kGap = 12;
constexpr int kBoxHeight = 36;
constexpr int kRowPitch = 56;
constexpr int kMargin = 2;

struct Label {
  std::string text;
  int columns = 0;
};

Label Fit(std::string_view text, int most_columns) {
  Label label;
  for (const char byte : Printable(text)) {
    if ((byte & 0xC0) != 0x80) {
      if (label.columns >= most_columns) return {label.text + "…", label.columns + 1};
      label.columns += (byte & 0xE0) == 0xE0 ? 2 : 1;  // Most that take three bytes are wide.
    }
    label.text += byte;
  }
  return label;
}

// Exporters' names are paths, of which the last part says the most.
Label FitName(std::string_view name) {
  constexpr size_t kMostColumns = 18;
  const size_t slash = name.rfind('/');
  const bool has_path = name.size() > kMostColumns && slash < name.size() - 1;
  return Fit(has_path ? name.substr(slash + 1) : name, kMostColumns);
}

// A box, or without width the place where a long edge crosses a row.
struct Vertex {
  struct Edge {
    int to;
    double port;  // Where it arrives, from the centre.
  };

  int row = 0;
  double width = 0;
  double x = 0;  // Of the centre.
  std::vector<Edge> edges = {};
};

class Layout {
 public:
  explicit Layout(const Json& sketch) : boxes_(sketch) {
    for (Json& box : boxes_) AddBox(box);
    LowerSources();
    SplitLongEdges();
    for (int row = last_row_; row >= 0; --row) PlaceRow(row);
  }

  Json Finish() && {
    double left = 0;
    double right = 0;
    for (const Vertex& vertex : vertices_) {
      left = std::min(left, vertex.x - (vertex.width / 2));
      right = std::max(right, vertex.x + (vertex.width / 2));
    }
    for (Vertex& vertex : vertices_) vertex.x += kMargin - left;
    Json edges = Json::array();
    for (size_t i = 0; i < boxes_.size(); ++i) {
      const Vertex& vertex = vertices_[i];
      boxes_[i].update({{"x", std::lround(vertex.x - (vertex.width / 2))},
                        {"y", Top(vertex)},
                        {"width", std::lround(vertex.width)},
                        {"height", kBoxHeight}});
      for (const Vertex::Edge& edge : vertex.edges) edges.push_back(Path(vertex, edge));
    }
    return {{"boxes", std::move(boxes_)},
            {"edges", std::move(edges)},
            {"width", std::lround(right - left) + (2L * kMargin)},
            {"height", (last_row_ * kRowPitch) + kBoxHeight + (2 * kMargin)}};
  }

 private:
  static int Top(const Vertex& vertex) { return kMargin + (vertex.row * kRowPitch); }

  void AddBox(Json& box) {
    const std::string name = box.at("title");
    const Label title = box.at("kind") == "value" ? FitName(name) : Fit(name, 26);
    const Label caption = Fit(box.at("caption").get<std::string>(), 23);
    box.update({{"short_title", title.text}, {"short_caption", caption.text}});
    Vertex vertex{.width = (2 * kPadding) + std::max({title.columns * kTitleAdvance,
                                                      caption.columns * kCaptionAdvance, 30.0})};
    const std::vector<size_t> inputs = box.at("inputs");
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] >= vertices_.size()) Fail("an example in the report is not in order");
      Vertex& source = vertices_[inputs[i]];
      const double share = ((i + 1.0) / (inputs.size() + 1.0)) - 0.5;
      source.edges.push_back({static_cast<int>(vertices_.size()), share * vertex.width});
      vertex.row = std::max(vertex.row, source.row + 1);
    }
    last_row_ = std::max(last_row_, vertex.row);
    vertices_.push_back(std::move(vertex));
  }

  // Puts each box just above the first that uses it, which keeps edges short.
  void LowerSources() {
    for (Vertex& vertex : std::views::reverse(vertices_)) {
      if (vertex.edges.empty()) continue;
      const auto row_of = [&](const Vertex::Edge& edge) { return vertices_[edge.to].row; };
      vertex.row = std::ranges::min(std::views::transform(vertex.edges, row_of)) - 1;
    }
  }

  void SplitLongEdges() {
    for (size_t from = 0; from < vertices_.size(); ++from) {
      for (size_t i = 0; i < vertices_[from].edges.size(); ++i) {
        const int next_row = vertices_[from].row + 1;
        const Vertex::Edge edge = vertices_[from].edges[i];
        if (vertices_[edge.to].row == next_row) continue;
        vertices_[from].edges[i] = {static_cast<int>(vertices_.size()), 0};
        vertices_.push_back({.row = next_row, .edges = {edge}});
      }
    }
  }

  // Each vertex as nearly above what it feeds as its neighbours allow.
  void PlaceRow(int row) {
    std::vector<Vertex*> members;
    for (Vertex& vertex : vertices_) {
      if (vertex.row != row) continue;
      for (const auto& [to, port] : vertex.edges) {
        vertex.x += (vertices_[to].x + port) / static_cast<double>(vertex.edges.size());
      }
      members.push_back(&vertex);
    }
    std::ranges::stable_sort(members, {}, &Vertex::x);
    double pushed = 0;
    for (size_t i = 1; i < members.size(); ++i) {
      const Vertex& previous = *members[i - 1];
      const double least = previous.x + kGap + ((previous.width + members[i]->width) / 2);
      pushed += std::max(0.0, least - members[i]->x);
      members[i]->x = std::max(least, members[i]->x);
    }
    for (Vertex* vertex : members) vertex->x -= pushed / static_cast<double>(members.size());
  }

  std::string Path(const Vertex& from, Vertex::Edge edge) const {
    double x = from.x;
    std::string path = absl::StrFormat("M%.0f %d", x, Top(from) + kBoxHeight);
    for (;; edge = vertices_[edge.to].edges[0]) {
      const Vertex& to = vertices_[edge.to];
      const int bend = Top(to) - ((kRowPitch - kBoxHeight) / 2);
      absl::StrAppendFormat(&path, "C%.0f %d %.0f %d %.0f %d", x, bend, to.x + edge.port, bend,
                            to.x + edge.port, Top(to));
      if (to.width > 0) return path;
      absl::StrAppendFormat(&path, "v%d", kBoxHeight);
      x = to.x;
    }
  }

  Json boxes_;
  std::vector<Vertex> vertices_;
  int last_row_ = 0;
};

}  // namespace

Json LayOut(const Json& sketch) { return Layout(sketch).Finish(); }

}  // namespace onnxfold::html
