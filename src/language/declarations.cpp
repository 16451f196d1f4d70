#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "io/cells.hpp"
#include "language/grid_input.hpp"
#include "language/parser.hpp"
#include "language/reading.hpp"

namespace jetpinn::language {
namespace {

using Settings = std::map<std::string, double>;

void declare(Reading& reading, const Entry& place, const std::string& name) {
  constexpr std::size_t most_names = 10'000;
  if (!is_identifier(name))
    place.fail(
        fmt::format("'{}' is no name: use letters, digits and _, and start with a letter", name));
  if (is_reserved(name)) place.fail(fmt::format("'{}' is built in; choose another name", name));
  const auto [entry, is_new] = reading.declared.try_emplace(name, place);
  if (!is_new)
    place.fail(fmt::format("'{}' is already declared on line {}", name, entry->second.line()));
  if (reading.declared.size() > most_names) place.fail("a file declares at most 10000 names");
}

double setting(const Settings& settings, const std::string& name, double fallback) {
  return settings.contains(name) ? settings.at(name) : fallback;
}

void read_ranges(Reading& reading, const Entry& domain) {
  Problem& problem = reading.study.problem;
  for (const Entry& entry : domain.members()) {
    const std::string& name = entry.key();
    const std::vector<std::string> keys{"without", "within", "periodic", "time_unit"};
    if (std::ranges::contains(keys, name)) continue;
    if (name.size() != 1)
      entry.fail(
          fmt::format("a coordinate is a single letter, not '{}'{}", name, suggestion(name, keys)));
    declare(reading, entry, name);
    const std::vector<double> ends = reading.constants(entry, 2);
    if (!(ends[0] < ends[1]))
      entry.fail(fmt::format("the range of '{}' must be [lower, upper], with lower < upper", name));
    entry.locating([&] { return problem.coordinate(name, ends[0], ends[1]); });
  }
  if (problem.domain.ranges.empty()) domain.fail("[domain] needs a coordinate, such as t = [0, 1]");
  for (const Entry& entry : domain.items("periodic")) {
    problem.domain.ranges[reading.coordinate(entry, entry.text()).axis].periodic = true;
  }
}

/// The shape's own `axes`, or else the first coordinates, with t last.
std::vector<Coordinate> axes_of(const Reading& reading, const Entry& shape, std::size_t count) {
  std::vector<Coordinate> axes;
  for (const Entry& entry : shape.items("axes"))
    axes.push_back(reading.coordinate(entry, entry.text()));
  const Domain& domain = reading.study.problem.domain;
  if (axes.empty()) {
    for (int axis = 0; axis < domain.dimension(); ++axis) axes.push_back({axis});
    std::stable_partition(axes.begin(), axes.end(),
                          [&](Coordinate x) { return domain.ranges[x.axis].name != "t"; });
    axes.resize(std::min(axes.size(), count));
  }
  if (axes.size() != count)
    shape.fail(fmt::format("'{}' needs {} coordinates", shape.key(), count));
  return axes;
}

Shape read_shape(Reading& reading, const Entry& entry) {
  entry.allow({"disk", "ball", "box", "polygon", "axes"});
  if (entry.members().size() != (entry.find("axes") ? 2U : 1U))
    entry.fail("a shape is one disk, ball, box or polygon");
  if (const auto outline = entry.find("polygon")) {
    std::vector<std::array<double, 2>> vertices;
    for (const Entry& vertex : outline->items()) {
      const std::vector<double> xy = reading.constants(vertex, 2);
      vertices.push_back({xy[0], xy[1]});
    }
    const std::vector<Coordinate> axes = axes_of(reading, entry, 2);
    return polygon(axes[0], axes[1], vertices);
  }
  if (const auto corners = entry.find("box")) {
    corners->allow({"min", "max"});
    const std::size_t count = corners->items("min").size();
    return box(axes_of(reading, entry, count), reading.constants(corners->require("min"), count),
               reading.constants(corners->require("max"), count));
  }
  const std::size_t count = entry.find("disk") ? 2 : 3;
  const Entry round = entry.require(count == 2 ? "disk" : "ball");
  round.allow({"center", "radius"});
  return ball(axes_of(reading, entry, count), reading.constants(round.require("center"), count),
              reading.constant(round.require("radius")));
}

void read_geometry(Reading& reading, const Entry& domain) {
  constexpr std::size_t most_shapes = 100;
  for (const Entry& entry : reading.root.members("shapes")) {
    declare(reading, entry, entry.key());
    reading.study.vocabulary.shapes[entry.key()] =
        entry.locating([&] { return read_shape(reading, entry); });
  }
  if (domain.items("within").size() + domain.items("without").size() > most_shapes)
    domain.fail("a domain takes at most 100 shapes");
  Shape& shape = reading.study.problem.domain.shape;
  for (const Entry& entry : domain.items("within")) {
    const Shape part = reading.shape(entry, entry.text());
    shape = shape.kind == Shape::Kind::everything ? part : shape | part;
  }
  for (const Entry& entry : domain.items("without"))
    shape = shape - reading.shape(entry, entry.text());
  if (sample(reading.study.problem.domain, {}, 16, Layout::graded).size() == 0)
    domain.fail("the shapes leave nothing of the domain");
}

void read_fields(Reading& reading) {
  Problem& problem = reading.study.problem;
  constexpr std::size_t most_fields = 10'000;
  const Entry list = reading.root.require("fields");
  if (list.items().size() * reading.experiments.size() > most_fields)
    list.fail(
        fmt::format("a problem has at most {} fields, over all its experiments", most_fields));
  for (const Entry& entry : list.items()) {
    const std::string text = entry.text();
    const std::size_t open = text.find('(');
    const std::string name(io::trim(std::string_view(text).substr(0, open)));
    declare(reading, entry, name);
    FieldOptions options;
    if (open != std::string::npos) {
      if (text.back() != ')')
        entry.fail(fmt::format("write a field of fewer coordinates as \"{}(x)\"", name));
      std::vector<std::string_view> names;
      io::split(std::string_view(text).substr(open + 1, text.size() - open - 2), ',', names);
      for (const std::string_view axis : names)
        options.depends_on.push_back(reading.coordinate(entry, std::string(axis)));
    }
    for (const std::string& label : reading.experiments)
      problem.field(own_name(name, label), options);
  }
  for (const Entry& entry : reading.root.items("positive")) {
    reading.for_each_experiment(
        [&] { problem.fields[reading.field(entry, entry.text()).index].options.positive = true; });
  }
}

void add_unknown(Reading& reading, const Entry& entry, const Settings& settings) {
  Bounds bounds;
  if (entry.is_table()) {
    if (const auto lower = entry.find("min")) bounds.lower = reading.constant(*lower);
    if (const auto upper = entry.find("max")) bounds.upper = reading.constant(*upper);
  }
  const double start = setting(settings, entry.key(),
                               reading.constant(entry.is_table() ? entry.require("start") : entry));
  if (!(start > bounds.lower && start < bounds.upper)) {
    entry.fail(fmt::format("the start of '{}', {}, must lie strictly between min and max",
                           entry.key(), start));
  }
  Problem& problem = reading.study.problem;
  const Unknown unknown = problem.unknown(own_name(entry.key(), reading.experiment), start, bounds);
  if (const auto prior = entry.is_table() ? entry.find("prior") : std::nullopt) {
    prior->allow({"mean", "sd"});
    const double deviation = reading.constant(prior->require("sd"));
    if (!(deviation > 0)) prior->fail("a prior's 'sd' must be positive");
    problem.unknown_priors.push_back(
        {unknown, reading.constant(prior->require("mean")), deviation});
  }
}

void read_unknown(Reading& reading, const Entry& entry, const Settings& settings) {
  declare(reading, entry, entry.key());
  if (entry.is_table()) entry.allow({"start", "min", "max", "prior", "each"});
  if (!entry.is_table() || !entry.flag("each")) return add_unknown(reading, entry, settings);
  if (!reading.experiment_column) entry.fail("'each' needs [experiments]");
  reading.for_each_experiment([&] { add_unknown(reading, entry, settings); });
}

void read_input(Reading& reading, const Entry& entry) {
  declare(reading, entry, entry.key());
  entry.allow(
      with_table_keys({"column", "scale", "offset", "along", "along_column", "interpolation"}));
  const Entry along = entry.require("along");
  const std::size_t count = along.items().size();
  if (count == 0 || entry.find("along_column").value_or(along).items().size() != count)
    along.fail("'along' needs one or more coordinates, and 'along_column' a column for each");
  const int axis = reading.coordinate(along, along.items()[0].text()).axis;
  const Table table = reading.table(entry, {entry.key()});
  if (count > 1) return read_grid_input(reading, entry, table);
  // Repeated positions are averaged.
  std::map<double, std::pair<double, int>> samples;
  for (std::size_t row = 0; row < table.lines.size(); ++row) {
    auto& [sum, count] = samples[table.columns[0].values[row]];
    sum += table.columns[1].values[row];
    ++count;
  }
  Vocabulary::Input input{axis, {}, {}};
  if (const auto interpolation = entry.find("interpolation")) {
    input.interpolation =
        static_cast<Interpolation>(interpolation->choice({"cubic", "linear", "hold"}));
  }
  for (const auto& [position, sample] : samples) {
    input.positions.push_back(position);
    input.values.push_back(sample.first / sample.second);
  }
  const Range& range = reading.study.problem.domain.ranges[axis];
  const double slack = Domain::rounding * range.length();
  const bool lasts = input.interpolation == Interpolation::hold;
  if (input.positions.front() > range.lower + slack ||
      (input.positions.back() < range.upper - slack && !lasts)) {
    entry.fail(fmt::format("'{}' is known for {} from {} to {}, but the domain runs from {} to {}",
                           entry.key(), range.name, input.positions.front(), input.positions.back(),
                           range.lower, range.upper));
  }
  reading.study.vocabulary.inputs[entry.key()] = std::move(input);
}

/// A name such as v_t would stand for itself, wherever the derivative of the field v was meant.
void refuse_hidden_derivatives(const Reading& reading) {
  const Problem& problem = reading.study.problem;
  const std::vector<std::string> fields = names_of(problem.fields);
  const std::string axes = fmt::format("{}", fmt::join(names_of(problem.domain.ranges), ""));
  for (const auto& [name, entry] : reading.declared) {
    const std::size_t mark = name.find_last_not_of(axes);
    if (mark == std::string::npos || mark + 1 == name.size() || name[mark] != '_') continue;
    if (!std::ranges::contains(fields, own_name(name.substr(0, mark), reading.experiments[0])) ||
        reading.study.vocabulary.shapes.contains(name))
      continue;
    entry.fail(fmt::format("'{}' would hide a derivative of the field {}; choose another name",
                           name, name.substr(0, mark)));
  }
}

/// A definition of unknowns is reported with them, and one of fields with those.
void report_definition(Reading& reading, const Entry& entry) {
  Study& study = reading.study;
  std::set<std::string> used_before = std::exchange(reading.used, {});
  const Formula formula = reading.formula(entry, entry.key());
  const auto count = [&](Argument::Kind kind) {
    return std::ranges::count_if(formula.arguments(),
                                 [=](const Argument& a) { return a.kind == kind; });
  };
  const std::string name = own_name(entry.key(), reading.experiment);
  if (formula.inputs() > 0 && count(Argument::Kind::unknown) == formula.inputs()) {
    const std::vector<std::string> unknowns = names_of(study.problem.unknowns);
    const bool is_own = std::ranges::any_of(reading.used, [&](const auto& read) {
      const std::string own = own_name(read, reading.experiment);
      return study.vocabulary.constants.count(own) + std::ranges::count(unknowns, own) > 0;
    });
    if (is_own || reading.experiment == reading.experiments[0])
      study.problem.derive(is_own ? name : entry.key(), formula);
  } else if (count(Argument::Kind::field) > 0 && count(Argument::Kind::normal) == 0) {
    study.extras.push_back({name, formula});
  } else {
    // A name that only an unused definition reads is unused too.
    reading.used.clear();
  }
  reading.used.merge(used_before);
}

void read_definitions(Reading& reading) {
  const std::vector<Entry> entries = reading.root.members("definitions");
  for (const Entry& entry : entries) {
    declare(reading, entry, entry.key());
    reading.study.vocabulary.definitions[entry.key()] = entry.text();
  }
  refuse_hidden_derivatives(reading);
  for (const Entry& entry : entries)
    reading.for_each_experiment([&] { report_definition(reading, entry); });
}

}  // namespace

void read_declarations(Reading& reading, const Settings& settings) {
  Study& study = reading.study;
  read_calendar(reading);
  std::vector<std::string> settable;
  for (const Entry& entry : reading.root.members("constants")) {
    declare(reading, entry, settable.emplace_back(entry.key()));
    study.vocabulary.constants[entry.key()] =
        setting(settings, entry.key(), reading.constant(entry));
  }
  const Entry domain = reading.root.require("domain");
  read_ranges(reading, domain);
  read_geometry(reading, domain);
  read_experiments(reading);
  if (const auto section = reading.root.find("experiments")) {
    for (const Entry& entry : section->members("constants")) declare(reading, entry, entry.key());
  }
  read_fields(reading);
  for (const Entry& entry : reading.root.members("unknowns")) {
    read_unknown(reading, entry, settings);
    settable.push_back(entry.key());
  }
  for (const auto& [name, value] : settings) {
    if (std::ranges::contains(settable, name)) continue;
    throw InputError(fmt::format("--set {}: the file has no such constant or unknown{}", name,
                                 suggestion(name, settable)));
  }
  for (const Entry& entry : reading.root.members("inputs")) read_input(reading, entry);
  read_definitions(reading);
}

}  // namespace jetpinn::language
