#include "inverse/maps.hpp"

#include <fmt/format.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

// A material's values share a map. Each load has its own.
std::string map_name(const Slot& slot, const std::string& key) {
  return slot.part == Slot::Part::material ? slot.name : file_name_of(key);
}

}  // namespace

std::map<std::string, NdArray> maps_of(Campaign& campaign, const Fitted& fitted, bool gradients) {
  const std::vector<Parameter>& parameters = campaign.parameters();
  const LoadCase& first = campaign.cases().front();
  const Tensor unknown = Tensor::scalar(first.specimen().device(), NAN);
  const bool relative = !fitted.result.scale_determined;
  std::map<std::string, NdArray> maps;
  for (std::size_t n = 0; n < parameters.size(); ++n) {
    const Slot& slot = campaign.slots()[n];
    const bool scaled = relative && parameters[n].logarithmic;
    const std::string name = map_name(slot, parameters[n].unknown.key);
    const std::string full_name =
        fmt::format("{}{}{}", gradients ? "gradient_" : "", name, scaled ? "_relative" : "");
    if (!parameters[n].is_field() || maps.contains(full_name)) continue;

    Var map = unknown;
    const bool of_material = slot.part == Slot::Part::material;
    for (int m = 0; of_material && m < std::ssize(first.problem().materials); ++m) {
      for (const Slot& other : slots_of(first.problem(), slot.part, m)) {
        if (other.name != slot.name || other.row >= 0) continue;
        const auto [mask, stated] = first.specimen().field_of(other);
        map = select(mask, gradients ? 0 * stated : stated, map);
      }
    }
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      const Slot& other = campaign.slots()[k];
      if (map_name(other, parameters[k].unknown.key) != name ||
          (!parameters[k].is_field() && (gradients || other.row >= 0)))
        continue;
      const Tensor mask =
          parameters[k].is_field() ? parameters[k].mask : first.specimen().field_of(other).first;
      map = select(
          mask, scaled || fitted.result.unknowns[k].determined ? fitted.values[k] : unknown, map);
    }
    const NdArray values = maps[full_name] = map.value().to_host();
    if (!scaled) continue;
    double sum = 0;
    double count = 0;
    for (const double value : values.values<double>()) {
      sum += std::isnan(value) ? 0 : std::log(value);
      count += std::isnan(value) ? 0 : 1;
    }
    for (double& value : values.values<double>()) value /= std::exp(sum / count);
  }
  return maps;
}

std::vector<Material> materials_of(Problem problem, const Campaign& campaign,
                                   const FitResult& result) {
  for (std::size_t n = 0; n < result.unknowns.size(); ++n) {
    const Slot& slot = campaign.slots()[n];
    if (slot.part == Slot::Part::material)
      set_value(problem, slot,
                campaign.parameters()[n].is_field() ? Value() : result.unknowns[n].value);
  }
  return problem.materials;
}

}  // namespace fieldgrad
