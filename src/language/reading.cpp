#include "language/reading.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>

#include <fmt/core.h>

#include "io/cells.hpp"
#include "language/parser.hpp"

namespace jetpinn::language {
namespace {

template <class Named>
int position(const std::vector<Named>& list, const Entry& place, const std::string& name,
             const char* kind) {
  const std::vector<std::string> names = names_of(list);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end())
    place.fail(fmt::format("'{}' is not a {}{}", name, kind, suggestion(name, names)));
  return static_cast<int>(found - names.begin());
}

double constant_in(Reading& reading, const Entry& place, std::string_view text) {
  Parser parser(reading.study.problem, reading.study.vocabulary);
  parser.experiment = reading.experiment;
  const double value = place.locating([&] { return parser.constant(text); });
  reading.used.merge(parser.used);
  return value;
}

}  // namespace

double Reading::constant(const Entry& entry) {
  return entry.is_text() ? constant_in(*this, entry, entry.text()) : entry.number();
}

std::vector<double> Reading::constants(const Entry& list, std::size_t count) {
  std::vector<double> values;
  for (const Entry& item : list.items()) values.push_back(constant(item));
  if (values.size() != count)
    list.fail(fmt::format("'{}' must be a list of {} numbers", list.key(), count));
  return values;
}

Formula Reading::formula(const std::vector<Entry>& texts, bool as_equations) {
  Parser parser(study.problem, study.vocabulary, as_equations);
  parser.experiment = experiment;
  std::vector<int> nodes;
  nodes.reserve(texts.size());
  for (const Entry& entry : texts) {
    nodes.push_back(entry.locating([&] {
      return as_equations ? parser.equation(entry.text()) : parser.expression(entry.text());
    }));
  }
  used.merge(parser.used);
  return texts.front().locating([&] { return parser.compile(nodes); });
}

Formula Reading::formula(const Entry& place, const std::string& text) {
  Parser parser(study.problem, study.vocabulary);
  parser.experiment = experiment;
  Formula result = place.locating([&] { return parser.compile({parser.expression(text)}); });
  used.merge(parser.used);
  return result;
}

Coordinate Reading::coordinate(const Entry& place, const std::string& name) const {
  return {position(study.problem.domain.ranges, place, name, "coordinate")};
}

Field Reading::field(const Entry& place, const std::string& name) const {
  return {position(study.problem.fields, place, own_name(name, experiment), "field")};
}

Shape Reading::shape(const Entry& place, const std::string& name) {
  used.insert(name);
  const std::map<std::string, Shape>& shapes = study.vocabulary.shapes;
  if (shapes.count(name) > 0) return shapes.at(name);
  std::vector<std::string> names;
  names.reserve(shapes.size());
  for (const auto& entry : shapes) names.push_back(entry.first);
  place.fail(fmt::format("'{}' is neither a shape nor a place such as \"x = 1\"{}", name,
                         suggestion(name, names)));
}

Region Reading::region(const Entry& at) {
  Region all{{}};
  for (const Entry& item : at.items()) {
    const std::string text = boost::replace_all_copy(item.text(), " and ", ",");
    std::vector<std::string_view> parts;
    io::split(text, ',', parts);
    Region region;
    for (const std::string_view part : parts) {
      const std::size_t sign = part.find('=');
      const std::string name(io::trim(part.substr(0, sign)));
      if (sign != std::string_view::npos) {
        region = region & jetpinn::at(coordinate(item, name),
                                      constant_in(*this, item, part.substr(sign + 1)));
      } else {
        region = parts.size() == 1 ? boundary(shape(item, name)) : region & shape(item, name);
      }
    }
    if (item.locating(
            [&] { return sample(study.problem.domain, region, 16, Layout::graded).size(); }) == 0) {
      item.fail(fmt::format("\"{}\" selects no point of the domain; check it against [domain]",
                            item.text()));
    }
    all = all | region;
  }
  if (all.patches.empty()) at.fail("'at' is empty");
  return all;
}

Table Reading::table(const Entry& file, const std::vector<std::string>& coordinates,
                     const std::vector<std::string>& quantities, const Table::Extras& extras) {
  const std::filesystem::path path = folder / file.text();
  study.sources.push_back(path);
  if (std::error_code ignored; !exists(path, ignored)) {
    file.fail(
        fmt::format("cannot find {}; paths start from the problem file's folder", path.string()));
  }
  Table result = read_table(path, coordinates, quantities, extras);
  study.notes.insert(study.notes.end(), result.notes.begin(), result.notes.end());
  return result;
}

Table Reading::located_table(const Entry& entry, const std::vector<std::string>& quantities,
                             Table::Extras extras) {
  extras.label = experiment_column;
  const Domain& domain = study.problem.domain;
  std::vector<std::optional<Entry>> mapped(domain.ranges.size());
  for (const Entry& member : entry.members("coordinates"))
    mapped[coordinate(member, member.key()).axis] = member;
  std::vector<std::string> columns;
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const std::optional<Entry>& name = mapped[axis];
    if (!name || name->is_text()) columns.push_back(name ? name->text() : domain.ranges[axis].name);
  }
  Table table = this->table(entry.require("file"), columns, quantities, extras);
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const std::optional<Entry>& fixed = mapped[axis];
    if (!fixed || fixed->is_text()) continue;
    table.columns.insert(table.columns.begin() + axis,
                         {"", "", std::vector(table.lines.size(), fixed->number())});
    ++table.coordinate_count;
  }
  return table;
}

}  // namespace jetpinn::language
