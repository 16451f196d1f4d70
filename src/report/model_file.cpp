#include "report/model_file.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>

#include <fmt/core.h>
#include <boost/crc.hpp>

#include "io/dates.hpp"
#include "io/file.hpp"
#include "io/safetensors.hpp"
#include "jetpinn/error.hpp"
#include "patches/parts.hpp"
#include "report/model_json.hpp"
#include "solve/solution_state.hpp"
#include "space/fields.hpp"
#include "training/architecture.hpp"
#include "training/network_fields.hpp"

namespace jetpinn {
namespace report {

std::string checksum(const io::TensorFile& file) {
  boost::crc_32_type sum;
  const std::string& text = file.metadata.at("model");
  sum.process_bytes(text.data(), text.size());
  for (const auto& [name, tensor] : file.tensors)
    sum.process_bytes(tensor.values.data(), tensor.values.size() * sizeof(double));
  return fmt::format("{:08x}", sum.checksum());
}

namespace {

using io::TensorFile;
using loss::Model;
using nlohmann::json;

using Fields = std::shared_ptr<const forward::Approximation>;
using Piece = training::NetworkFields::Piece;

constexpr int format_version = 2;
constexpr std::uintmax_t largest_model = 1 << 30;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

/// Calls `visit(name, shape, offset)` for each stretch of the model's parameters, in order.
template <class Visit>
void for_each_tensor(std::size_t piece, const Model& model, Visit visit) {
  using Shape = std::vector<std::size_t>;
  const auto layer = [&](const std::string& name, const network::Layer& part) {
    visit(fmt::format("{}.weight", name),
          Shape{static_cast<std::size_t>(part.inputs), static_cast<std::size_t>(part.outputs)},
          part.offset);
    visit(fmt::format("{}.bias", name), Shape{static_cast<std::size_t>(part.outputs)},
          part.bias_offset());
  };
  for (std::size_t n = 0; n < model.networks.size(); ++n) {
    const network::Network& network = model.networks[n];
    const std::string prefix = fmt::format("piece{}.network{}.", piece, n);
    for (std::size_t l = 0; l < network.layers.size(); ++l)
      layer(prefix + fmt::format("layer{}", l), network.layers[l]);
    if (network.bypass_layer) layer(prefix + "bypass", *network.bypass_layer);
  }
  if (!model.unknowns.empty())
    visit(fmt::format("piece{}.unknowns", piece), Shape{model.unknowns.size()},
          model.weight_count());
}

std::size_t element_count(const std::vector<std::size_t>& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

json describe(const Piece& piece) {
  const Model& model = piece.model;
  json networks = json::array();
  for (const network::Network& network : model.networks) {
    NetworkOptions shape{{}, network.activation, {}, {}, network.features, network.bypass};
    for (std::size_t l = 1; l < network.layers.size(); ++l)
      shape.hidden.push_back(network.layers[l].inputs);
    networks.emplace_back(shape)["outputs"] = network.outputs;
  }
  return {{"until", piece.until},        {"networks", networks},         {"fields", model.fields},
          {"unknowns", model.unknowns},  {"landmarks", model.landmarks}, {"level", model.level},
          {"smoothing", model.smoothing}};
}

bool is_index(int index, std::size_t count) {
  return index >= 0 && static_cast<std::size_t>(index) < count;
}

Piece read_piece(const json& entry, const Problem& problem) {
  Piece piece{{}, entry.at("until")};
  Model& model = piece.model;
  for (const json& stored : entry.at("networks")) {
    const NetworkOptions shape = stored;
    const std::vector<network::OutputMap> outputs = stored.at("outputs");
    training::validate(shape);
    require(!shape.features.empty() && !outputs.empty(), "a network has no inputs or outputs");
    model.networks
        .emplace_back(shape, outputs.size(), model.networks.empty() ? 0 : model.weight_count())
        .outputs = outputs;
  }
  entry.at("fields").get_to(model.fields);
  entry.at("unknowns").get_to(model.unknowns);
  entry.at("landmarks").get_to(model.landmarks);
  model.level = std::clamp(io::whole_numbers(entry.at("level")).get<int>(), 0, 100);
  model.smoothing = entry.at("smoothing");
  require(model.fields.size() == problem.fields.size() &&
              model.unknowns.size() == problem.unknowns.size(),
          "its networks do not match its fields and unknowns");
  for (const loss::FieldSlot& slot : model.fields) {
    require(is_index(slot.network, model.networks.size()) &&
                is_index(slot.output, model.networks[slot.network].outputs.size()),
            "a field has no network");
  }
  for (const geometry::Landmark& landmark : model.landmarks) {
    for (const int axis : landmark.axes)
      require(is_index(axis, problem.domain.ranges.size()), "a landmark has no coordinate");
  }
  return piece;
}

std::span<const double> values_of(const TensorFile& file, const std::string& name,
                                  const std::vector<std::size_t>& shape) {
  const auto found = file.tensors.find(name);
  require(found != file.tensors.end() && found->second.shape == shape &&
              found->second.values.size() == element_count(shape),
          "a tensor is missing or has the wrong shape");
  return found->second.values;
}

void write_networks(const training::NetworkFields& fields, json& stored, TensorFile& file) {
  stored["pieces"] = json::array();
  for (const Piece& piece : fields.pieces()) {
    const std::vector<double>& parameters = piece.model.parameters;
    for_each_tensor(stored["pieces"].size(), piece.model,
                    [&](const std::string& name, const auto& shape, std::ptrdiff_t offset) {
                      file.tensors[name] = {
                          shape, {&parameters[offset], &parameters[offset] + element_count(shape)}};
                    });
    stored["pieces"].push_back(describe(piece));
  }
}

Fields read_networks(const json& stored, const TensorFile& file, const Problem& problem) {
  std::vector<Piece> pieces;
  for (const json& entry : stored.at("pieces")) {
    Model& model = pieces.emplace_back(read_piece(entry, problem)).model;
    for_each_tensor(pieces.size() - 1, model,
                    [&](const std::string& name, const auto& shape, std::ptrdiff_t /*offset*/) {
                      const std::span<const double> values = values_of(file, name, shape);
                      model.parameters.insert(model.parameters.end(), values.begin(), values.end());
                    });
  }
  require(!pieces.empty(), "it holds no network");
  return std::make_shared<training::NetworkFields>(problem.domain, std::move(pieces));
}

/// Of the variables, only the fields are kept.
void write_patches(const patches::PatchFields& fields, std::size_t field_count, json& stored,
                   TensorFile& file) {
  const auto count = static_cast<std::size_t>(fields.count());
  const auto units = static_cast<std::size_t>(fields.units);
  stored["patches"] = {
      {"count", count},
      {"units", units},
      {"sizes", std::vector(fields.sizes.begin(), fields.sizes.begin() + field_count)},
      {"smoothing", fields.smoothing},
      {"unknowns", fields.own_unknowns.maps}};
  file.tensors["patches.boxes"] = {{count, 1, 2}, fields.boxes};
  TensorFile::Tensor& weights = file.tensors["patches.weights"] = {{count, field_count, units}, {}};
  for (std::size_t patch = 0; patch < count; ++patch) {
    const double* first = fields.weights.data() + patch * fields.variables * units;
    weights.values.insert(weights.values.end(), first, first + field_count * units);
  }
  const std::vector<double>& parameters = fields.own_unknowns.parameters;
  if (!parameters.empty()) file.tensors["patches.unknowns"] = {{parameters.size()}, parameters};
}

Fields read_patches(const json& entry, const TensorFile& file, const Problem& problem) {
  constexpr std::size_t most_units = 1000;
  const std::size_t count = io::whole_numbers(entry.at("count"));
  const std::size_t units = io::whole_numbers(entry.at("units"));
  require(problem.domain.is_line() && count > 0 && count < largest_model && units > 0 &&
              units <= most_units,
          "its patches are malformed");
  const auto fields = std::make_shared<patches::PatchFields>();
  fields->variables = static_cast<int>(problem.fields.size());
  fields->units = static_cast<int>(units);
  fields->period = problem.domain.ranges[0].periodic ? problem.domain.ranges[0].length() : 0;
  fields->boxes.assign_range(values_of(file, "patches.boxes", {count, 1, 2}));
  const std::span<const double> weights =
      values_of(file, "patches.weights", {count, problem.fields.size(), units});
  fields->weights = Eigen::Map<const Vector>(weights.data(), static_cast<Index>(weights.size()));
  entry.at("sizes").get_to(fields->sizes);
  fields->smoothing = entry.at("smoothing");
  problem::Unknowns& unknowns = fields->own_unknowns;
  entry.at("unknowns").get_to(unknowns.maps);
  require(fields->sizes.size() == problem.fields.size() &&
              unknowns.maps.size() == problem.unknowns.size(),
          "its patches do not match its fields and unknowns");
  if (unknowns.size() > 0)
    unknowns.parameters.assign_range(values_of(file, "patches.unknowns", {unknowns.maps.size()}));
  return fields;
}

json describe(const Calendar& calendar) {
  return {{"origin", calendar.origin ? json(io::to_text(*calendar.origin)) : json()},
          {"time_unit", calendar.time_unit}};
}

Calendar read_calendar(const json& entry) {
  Calendar calendar{{}, entry.at("time_unit")};
  require(calendar.time_unit.empty() || io::seconds_in(calendar.time_unit),
          "its unit of time is unknown");
  if (entry.at("origin").is_null()) return calendar;
  const std::optional<io::Moment> origin = io::read_iso(entry["origin"].get<std::string>());
  calendar.origin = origin ? origin->date() : std::nullopt;
  require(calendar.origin.has_value(), "its origin is no date");
  return calendar;
}

void write_cells(const space::CellFields& fields, json& stored, TensorFile& file) {
  const auto count = static_cast<std::size_t>(fields.count());
  const std::size_t dimension = fields.domain.ranges.size();
  const std::size_t units = fields.degrees.size();
  const std::size_t curves = fields.curves.size() / (2 * dimension + units);
  stored["cells"] = {{"count", count},
                     {"forks", fields.forks.size()},
                     {"curves", curves},
                     {"root", fields.root},
                     {"degrees", fields.degrees},
                     {"sizes", fields.sizes},
                     {"smoothing", fields.smoothing},
                     {"unknowns", fields.own_unknowns.maps}};
  std::vector<double> forks;
  for (const auto& [axis, below, above, place] : fields.forks)
    forks.insert(forks.end(), {1.0 * axis, 1.0 * below, 1.0 * above, place});
  const double* weights = fields.weights.data();
  const std::map<std::string, TensorFile::Tensor> tensors{
      {"cells.forks", {{fields.forks.size(), 4}, forks}},
      {"cells.frames", {{count, dimension, 2}, fields.frames}},
      {"cells.curves", {{curves, 2 * dimension + units}, fields.curves}},
      {"cells.weights",
       {{count, fields.sizes.size(), units}, {weights, weights + fields.weights.rows()}}},
      {"cells.unknowns",
       {{fields.own_unknowns.parameters.size()}, fields.own_unknowns.parameters}}};
  for (const auto& entry : tensors) {
    if (!entry.second.values.empty()) file.tensors.insert(entry);
  }
}

Fields read_cells(const json& entry, const TensorFile& file, const Problem& problem) {
  using space::FlatCells;
  const auto size_of = [&](const char* name) {
    const std::size_t size = io::whole_numbers(entry.at(name));
    require(size < largest_model, "its cells are malformed");
    return size;
  };
  const auto tensor = [&](const char* name, const std::vector<std::size_t>& shape) {
    return element_count(shape) == 0 ? std::vector<double>()
                                     : std::ranges::to<std::vector>(values_of(file, name, shape));
  };
  const std::size_t dimension = problem.domain.ranges.size();
  const std::size_t count = size_of("count");
  const std::size_t curves = size_of("curves");
  const auto fields = std::make_shared<space::CellFields>(
      problem.domain, static_cast<int>(problem.fields.size()), 1);
  fields->degrees.clear();
  for (const json& degrees : entry.at("degrees"))
    io::whole_numbers(degrees).get_to(fields->degrees.emplace_back());
  const std::size_t units = fields->degrees.size();
  require(dimension > 1 && units > 0, "its cells are malformed");
  for (const int degree : fields->degrees | std::views::join) {
    require(degree >= 0 && degree <= space::highest_degree, "a unit has no valid degree");
  }
  for (const MultiIndex& degrees : fields->degrees) {
    require(total_order(degrees) <=
                std::min(total_order(fields->degrees.back()), space::highest_degree),
            "a unit has no valid degree");
  }
  // A fork leads only to earlier ones, so that every way ends.
  const auto target = [&](double number) {
    require(number == FlatCells::outside || (number >= -static_cast<double>(count) &&
                                             number < static_cast<double>(fields->forks.size())),
            "a fork leads nowhere");
    return static_cast<int>(number);
  };
  const std::vector<double> forks = tensor("cells.forks", {size_of("forks"), 4});
  for (const auto own : forks | std::views::chunk(4)) {
    require(own[0] == FlatCells::curved ? own[3] >= 0 && own[3] < static_cast<double>(curves)
                                        : own[0] >= 0 && own[0] < static_cast<double>(dimension),
            "a fork has no coordinate or curve");
    fields->forks.push_back({static_cast<int>(own[0]), target(own[1]), target(own[2]), own[3]});
  }
  fields->root = target(entry.at("root"));
  fields->frames = tensor("cells.frames", {count, dimension, 2});
  fields->curves = tensor("cells.curves", {curves, 2 * dimension + units});
  const std::vector<double> weights =
      tensor("cells.weights", {count, problem.fields.size(), units});
  fields->weights = Eigen::Map<const Vector>(weights.data(), std::ssize(weights));
  entry.at("sizes").get_to(fields->sizes);
  fields->smoothing = entry.at("smoothing");
  entry.at("unknowns").get_to(fields->own_unknowns.maps);
  require(fields->sizes.size() == problem.fields.size() &&
              fields->own_unknowns.maps.size() == problem.unknowns.size(),
          "its cells do not match its fields and unknowns");
  fields->own_unknowns.parameters = tensor("cells.unknowns", {problem.unknowns.size()});
  return fields;
}

/// Format 1 has only networks, only cubic inputs, and no shapes.
void migrate_from_format_1(json& stored) {
  json& vocabulary = stored.at("vocabulary");
  vocabulary["shapes"] = json::object();
  for (json& input : vocabulary.at("inputs")) input["interpolation"] = Interpolation::cubic;
}

SavedModel read_model(const TensorFile& file, bool is_format_1) {
  constexpr int deepest = 500;
  require(file.metadata.at("crc32") == checksum(file), "its checksum does not match");
  json stored =
      json::parse(file.metadata.at("model"), [](int depth, json::parse_event_t, const json&) {
        require(depth < deepest, "its description is nested too deeply");
        return true;
      });
  if (is_format_1) migrate_from_format_1(stored);
  const Problem problem = stored.at("problem");
  problem.validate_declarations();
  const Fields fields = stored.contains("patches") ? read_patches(stored["patches"], file, problem)
                        : stored.contains("cells") ? read_cells(stored["cells"], file, problem)
                                                   : read_networks(stored, file, problem);
  Vocabulary vocabulary = stored.at("vocabulary");
  if (stored.contains("calendar")) vocabulary.calendar = read_calendar(stored["calendar"]);
  for (const auto& [name, shape] : vocabulary.shapes) {
    Problem shaped = problem;
    shaped.domain.shape = shape;
    shaped.validate_declarations();
  }
  for (const auto& [name, input] : vocabulary.inputs) {
    const std::vector<double>& at = input.positions;
    require(is_index(input.axis, problem.domain.ranges.size()) && at.size() >= 2 &&
                at.size() == input.values.size() &&
                std::adjacent_find(at.begin(), at.end(), std::greater_equal<>()) == at.end(),
            "a measured input is malformed");
  }
  return {solver::make_solution(problem, fields), vocabulary, stored.at("status"),
          io::whole_numbers(stored.at("iterations"))};
}

}  // namespace

std::string encode_model(const SavedModel& model) {
  const Solution::State& state = model.solution.state();
  TensorFile file{{{"format", "jetpinn"}, {"format_version", std::to_string(format_version)}}, {}};
  json stored{{"problem", state.problem},
              {"vocabulary", model.vocabulary},
              {"calendar", describe(model.vocabulary.calendar)},
              {"status", model.status},
              {"iterations", model.iterations}};
  if (const auto fields = patches::on_one_mesh(state.fields, state.problem.fields.size())) {
    write_patches(*fields, state.problem.fields.size(), stored, file);
  } else if (const auto* cells = dynamic_cast<const space::CellFields*>(state.fields.get())) {
    write_cells(*cells, stored, file);
  } else {
    write_networks(dynamic_cast<const training::NetworkFields&>(*state.fields), stored, file);
  }
  file.metadata["model"] = stored.dump(-1, ' ', false, json::error_handler_t::replace);
  file.metadata["crc32"] = checksum(file);
  return file.encode();
}

SavedModel decode_model(std::string_view bytes, const std::string& file) {
  std::string version;
  try {
    TensorFile content = TensorFile::decode(bytes);
    require(content.metadata["format"] == "jetpinn", "its metadata names no jetpinn format");
    version = content.metadata["format_version"];
    if (version == "1" || version == std::to_string(format_version))
      return read_model(content, version == "1");
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is damaged, or is no jetpinn model: {}", file, error.what()));
  }
  throw InputError(
      fmt::format("{} has format version '{}', and this jetpinn reads up to version {}; it needs a "
                  "newer jetpinn",
                  file, version.substr(0, 20), format_version));
}

}  // namespace report

void save_model(const std::filesystem::path& path, const SavedModel& model) {
  io::Replacement files;
  files.add(path, report::encode_model(model));
  files.commit();
}

SavedModel load_model(const std::filesystem::path& path) {
  return report::decode_model(io::read_file(path, report::largest_model), path.string());
}

}  // namespace jetpinn
