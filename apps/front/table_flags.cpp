#include "front/table_flags.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "front/numbers.hpp"
#include "jetpinn/error.hpp"

namespace jetpinn::front {
namespace {

constexpr const char* group = "Tables";

double number_for(const std::string& flag, const std::string& text) {
  const std::optional<double> value = parse<double>(text);
  if (!value) throw InputError(fmt::format("{}: '{}' is not a finite number", flag, text));
  return *value;
}

/// A repeatable flag whose values are NAME=TEXT.
void add_pairs(CLI::App& app, const std::string& flag, const std::string& form,
               const std::string& help,
               const std::function<void(const std::string&, const std::string&)>& take) {
  const auto take_all = [=](const std::vector<std::string>& pairs) {
    for (const std::string& pair : pairs) {
      const std::size_t equals = pair.find('=');
      if (equals == 0 || equals >= pair.size() - 1)
        throw InputError(fmt::format("{} {}: expected {}", flag, pair, form));
      take(pair.substr(0, equals), pair.substr(equals + 1));
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, take_all, help)
      ->type_name(form)
      ->allow_extra_args(false)
      ->group(group);
}

ColumnId id_in(const std::string& text) {
  const std::optional<int> number = parse<int>(text);
  return number ? ColumnId(*number) : text;
}

std::optional<RowFilter::Value> value_in(const std::string& text) {
  if (text.empty()) return std::nullopt;
  const std::optional<double> number = parse<double>(text);
  return number ? RowFilter::Value(*number) : text;
}

RowFilter filter_of(const std::string& name, const std::string& text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string::npos) return {name, {value_in(text).value_or("")}};
  return {name, {}, value_in(text.substr(0, dots)), value_in(text.substr(dots + 2))};
}

}  // namespace

void add_table_flags(CLI::App& app, TableOptions& options) {
  using Text = const std::string&;
  const auto source = [&options](Text name) -> ColumnSource& {
    return options.columns.insert({name, {name}}).first->second;
  };
  add_pairs(app, "--column", "NAME=COLUMN",
            "The column that holds NAME, by its name or its number from 1",
            [=](Text name, Text text) { source(name).column = id_in(text); });
  add_pairs(app, "--clock", "NAME=COLUMN", "The column with the time of day for the dates of NAME",
            [=](Text name, Text text) { source(name).clock = id_in(text); });
  add_pairs(app, "--scale", "NAME=FACTOR", "Multiply the cells of NAME",
            [=](Text name, Text text) { source(name).scale = number_for("--scale", text); });
  add_pairs(app, "--offset", "NAME=VALUE", "Then add this",
            [=](Text name, Text text) { source(name).offset = number_for("--offset", text); });
  add_pairs(app, "--where", "NAME=VALUE|MIN..MAX", "Use only these rows",
            [&options](Text name, Text text) { options.where.push_back(filter_of(name, text)); });
  app.add_option("--date-format", options.date_format, "Such as %d/%m/%Y, or excel or unix")
      ->group(group);
  app.add_option_function<std::string>(
         "--utc-offset",
         [&options](Text text) { options.utc_offset = number_for("--utc-offset", text); },
         "For dates without a zone")
      ->type_name("HOURS")
      ->group(group);
  app.add_option_function<std::vector<std::string>>(
         "--missing",
         [&options](const std::vector<std::string>& codes) {
           options.missing.emplace();
           for (Text code : codes) {
             if (code != "none") options.missing->push_back(number_for("--missing", code));
           }
         },
         "A number that stands for no reading, or none")
      ->type_name("CODE")
      ->allow_extra_args(false)
      ->group(group);
}

Table read_flagged_table(const std::string& path, const std::vector<std::string>& coordinates,
                         const std::vector<std::string>& quantities, const TableOptions& options) {
  std::vector<std::string> names = coordinates;
  names.insert(names.end(), quantities.begin(), quantities.end());
  for (const auto& [name, source] : options.columns) {
    const auto is_filtered = [&](const RowFilter& filter) { return filter.name == name; };
    if (std::ranges::contains(names, name) || std::ranges::any_of(options.where, is_filtered))
      continue;
    throw InputError(fmt::format("a flag names '{}', but the table is read for {}", name,
                                 fmt::join(names, ", ")));
  }
  try {
    return read_table(path, coordinates, quantities, options);
  } catch (const InputError& error) {
    std::string message = error.what();
    for (const auto& [key, flag] : {std::pair{"missing = []", "--missing none"},
                                    {"missing = ", "--missing "},
                                    {"date_format = ", "--date-format "},
                                    {"set clock = ", "set --clock NAME="},
                                    {"time_unit = ", "--time-unit "},
                                    {"utc_offset = ", "--utc-offset "},
                                    {"Say which", "With --column, say which"}})
      boost::replace_all(message, key, flag);
    throw InputError(message);
  }
}

}  // namespace jetpinn::front
