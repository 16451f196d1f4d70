#include "report/model_file.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <boost/crc.hpp>

#include "io/file.hpp"
#include "io/safetensors.hpp"
#include "jetpinn/error.hpp"
#include "problem/architecture.hpp"
#include "report/model_json.hpp"
#include "solve/solution_state.hpp"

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
using nlohmann::json;
using problem::Model;

constexpr int format_version = 1;
constexpr std::uintmax_t largest_model = 1 << 30;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

/// Calls `visit(name, shape, offset)` for each stretch of the model's parameters, in order.
template <class Visit>
void for_each_tensor(std::size_t piece, const Model& model, Visit visit) {
  using Shape = std::vector<std::size_t>;
  const auto layer = [&](const std::string& name, const network::Layer& part) {
    visit(name + ".weight",
          Shape{static_cast<std::size_t>(part.inputs), static_cast<std::size_t>(part.outputs)},
          part.offset);
    visit(name + ".bias", Shape{static_cast<std::size_t>(part.outputs)}, part.bias_offset());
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
  return shape.front() * (shape.size() > 1 ? shape.back() : 1);
}

json describe(const solver::Piece& piece) {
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

solver::Piece read_piece(const json& entry, const Problem& problem) {
  solver::Piece piece{{}, entry.at("until")};
  Model& model = piece.model;
  for (const json& stored : entry.at("networks")) {
    const NetworkOptions shape = stored;
    const std::vector<network::OutputMap> outputs = stored.at("outputs");
    problem::validate(shape);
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
  for (const problem::FieldSlot& slot : model.fields) {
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

SavedModel read_model(const TensorFile& file) {
  constexpr int deepest = 500;
  require(file.metadata.at("crc32") == checksum(file), "its checksum does not match");
  const json stored =
      json::parse(file.metadata.at("model"), [](int depth, json::parse_event_t, const json&) {
        require(depth < deepest, "its description is nested too deeply");
        return true;
      });
  const Problem problem = stored.at("problem");
  problem.validate_declarations();
  std::vector<solver::Piece> pieces;
  for (const json& entry : stored.at("pieces")) {
    Model& model = pieces.emplace_back(read_piece(entry, problem)).model;
    for_each_tensor(pieces.size() - 1, model,
                    [&](const std::string& name, const auto& shape, std::ptrdiff_t /*offset*/) {
                      const auto found = file.tensors.find(name);
                      require(found != file.tensors.end() && found->second.shape == shape &&
                                  found->second.values.size() == element_count(shape),
                              "a tensor is missing or has the wrong shape");
                      model.parameters.insert(model.parameters.end(), found->second.values.begin(),
                                              found->second.values.end());
                    });
  }
  require(!pieces.empty(), "it holds no network");
  const Vocabulary vocabulary = stored.at("vocabulary");
  for (const auto& [name, input] : vocabulary.inputs) {
    const std::vector<double>& at = input.positions;
    require(is_index(input.axis, problem.domain.ranges.size()) && at.size() >= 2 &&
                at.size() == input.values.size() &&
                std::adjacent_find(at.begin(), at.end(), std::greater_equal<>()) == at.end(),
            "a measured input is malformed");
  }
  return {solver::make_solution(problem, std::move(pieces), std::nullopt), vocabulary,
          stored.at("status"), io::whole_numbers(stored.at("iterations"))};
}

}  // namespace

std::string encode_model(const SavedModel& model) {
  const Solution::State& state = model.solution.state();
  TensorFile file{{{"format", "jetpinn"}, {"format_version", std::to_string(format_version)}}, {}};
  json stored{{"problem", state.problem},
              {"vocabulary", model.vocabulary},
              {"status", model.status},
              {"iterations", model.iterations},
              {"pieces", json::array()}};
  for (std::size_t p = 0; p < state.pieces.size(); ++p) {
    const std::vector<double>& parameters = state.pieces[p].model.parameters;
    stored["pieces"].push_back(describe(state.pieces[p]));
    for_each_tensor(p, state.pieces[p].model,
                    [&](const std::string& name, const auto& shape, std::ptrdiff_t offset) {
                      file.tensors[name] = {
                          shape, {&parameters[offset], &parameters[offset] + element_count(shape)}};
                    });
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
    if (version == std::to_string(format_version)) return read_model(content);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("{} is damaged, or is no jetpinn model: {}", file, error.what()));
  }
  throw InputError(fmt::format(
      "{} has format version '{}', and this jetpinn reads version {}; it needs a newer jetpinn",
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
