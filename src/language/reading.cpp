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
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    place.fail(fmt::format("'{}' is not a {}{}", name, kind, suggestion(name, names)));
  return static_cast<int>(found - names.begin());
}

double constant_in(Reading& reading, const Entry& place, std::string_view text) {
  if (const auto moment = moment_in(text)) return reading.time(place, *moment);
  Parser parser(reading.study.problem, reading.study.vocabulary);
  parser.experiment = reading.experiment;
  const double value = place.locating([&] { return parser.constant(text); });
  reading.used.merge(parser.used);
  return value;
}

}  // namespace

std::vector<Entry> Reading::ranges() const {
  std::vector<Entry> all = root.require("domain").members();
  const auto is_other = [](const Entry& entry) { return entry.key().size() != 1; };
  std::erase_if(all, is_other);
  return all;
}

std::vector<std::string> Reading::field_names() const {
  std::vector<std::string> names;
  for (const Entry& entry : root.require("fields").items()) {
    const std::string text = entry.text();
    names.emplace_back(io::trim(std::string_view(text).substr(0, text.find('('))));
  }
  return names;
}

double Reading::constant(const Entry& entry) {
  if (const auto moment = entry.moment()) return time(entry, *moment);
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
  if (shapes.contains(name)) return shapes.at(name);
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

}  // namespace jetpinn::language
