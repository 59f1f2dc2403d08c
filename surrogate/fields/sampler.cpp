#include "surrogate/fields/sampler.hpp"

#include <cmath>

#include "fieldgrad/fenn/network.hpp"
#include "fieldgrad/fenn/solve.hpp"
#include "fieldgrad/hidenn/solve.hpp"
#include "hidenn/respond.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/text.hpp"
#include "physics/settings.hpp"

namespace fieldgrad::surrogate {
namespace {

// From this many nodes on, the whole device solves one sample at a time. Below, each thread of the
// host solves its own.
constexpr Index large_for_gpu = 30'000, large_for_cpu = 300'000;
// A thread solves about this many nodes between two looks at the caller.
constexpr Index nodes_per_turn = 30'000;
// Of a range: what goes from an end that has no solution.
constexpr double trimmed_share = 1e-3;

std::vector<Field> chosen_fields(const Problem& problem, const SurrogateOptions& options) {
  std::vector<Field> all = fields_of(problem.physics);
  for (const Field field : options.fields) {
    if (std::ranges::count(all, field) == 0)
      throw InputError(fmt::format("this physics has no {}; see fields_of", name_of(field)));
  }
  const Field main = problem.physics == Physics::heat ? Field::temperature : Field::displacement;
  const std::vector<Field> usual{Field::displacement, Field::temperature, Field::von_mises};
  std::erase_if(all, [&](Field field) {
    return std::ranges::count(options.fields.empty() ? usual : options.fields, field) == 0 &&
           (field != main || !options.loss.has_equations());
  });
  return all;
}

std::shared_ptr<MeshNetwork> network_of(const std::shared_ptr<const Topology>& topology,
                                        const Member& member, const Device& device,
                                        const SolverOptions& solver) {
  return std::make_shared<MeshNetwork>(
      member.nodes ? std::make_shared<const Topology>(topology, member.nodes) : topology,
      member.problem, device, solver);
}

// Runs `work`, and adds the parameters to what it throws.
void blaming(const Domain& domain, Row row, const std::function<void()>& work) {
  const auto message = [&](const Error& error) {
    return fmt::format("{} (in the sample with {})", error.what(), domain.describe(row));
  };
  try {
    work();
  } catch (const InputError& error) {
    throw InputError(message(error));
  } catch (const ConvergenceError& error) {
    throw ConvergenceError(message(error));
  }
}

Index held_in(const Sample& sample) {
  const auto count = [](const auto& state) { return state ? state->held().size() : 0; };
  return count(sample.response.solid) + count(sample.response.heat);
}

double largest_in(Row values) {
  double largest = 0;
  for (const double value : values) largest = larger(largest, std::abs(value));
  return largest;
}

}  // namespace

Sampler::Sampler(const Family& family, Device device, const SurrogateOptions& options)
    : members_(family), device_(std::move(device)), options_(options), solver_(options.solver) {
  solver_.progress = nullptr;
  if (family.mesh) topology_ = checked_topology(family.mesh, family.problem, device_);
  layout.domain = members_.domain();
  for (const Field field : chosen_fields(family.problem, options))
    layout.outputs.emplace_back(field, domain(), layout.outputs.empty() ? 0 : layout.entries());
  // Not the very middle, where a load from -1 to 1 would vanish.
  middle = {{1, domain().columns()}, Type::float64};
  auto to = middle.values<double>().begin();
  for (const auto& [name, low, high, per] : domain().parameters)
    to = std::fill_n(to, domain().count(per),
                     low < 0 && high > 0 ? (high >= -low ? high : low) / 2 : low / 2 + high / 2);

  visit(middle, {0, 1}, "solving the middle of the ranges",
        [&](Index /*row*/, const Sample& sample) {
          layout.mean.resize(layout.entries());
          read(sample, layout.mean);
          find_supports(sample);
          const Member member = Members(members_)(row_of(middle, 0));
          const Device& own = sample.state().u.device();
          notes = topology_ ? solution_of(*network_of(topology_, member, own, solver_)).notes
                            : solve(member.problem, own, solver_).notes;
        });
}

void Sampler::trim_ranges() {
  for (std::size_t p = 0; p < domain().parameters.size(); ++p) {
    FamilyParameter& parameter = members_.domain()->parameters[p];
    const double step = trimmed_share * (parameter.high - parameter.low);
    for (double* end : {&parameter.low, &parameter.high}) {
      const NdArray row = Tensor::from(device_.host(), middle).to_host();
      std::ranges::fill(
          row_of(row, 0).subspan(domain().first_column(p), domain().count(parameter.per)), *end);
      ++solves;
      try {
        visit(row, {0, 1}, "solving the ends of the ranges", [](Index, const Sample&) {});
      } catch (const ResourceError&) {
        throw;
      } catch (const Error&) {
        const double stated = std::exchange(*end, *end + (end == &parameter.low ? step : -step));
        notes.push_back(
            fmt::format("There is no solution for {} = {}, so its range ends at {:.9g}.",
                        parameter.name, stated, *end));
      }
    }
  }
}

Sample Sampler::evaluate(const Member& member, const Device& device, const SolverOptions& solver,
                         const std::function<Var(const FieldState&)>& guess) const {
  const auto sample_of = [&](const auto& network) {
    Sample sample;
    if (guess) {
      sample.response = network->at(Tensor::full(device, network->nodal_shape(), 0));
      sample.response = network->at(guess(sample.state()));
    } else {
      sample.response = network->solve();
    }
    sample.field = [fields = network->fields(sample.response)](Field which) {
      return fields.field(which);
    };
    sample.free_values = [network] { return network->free_values(); };
    return sample;
  };
  if (topology_) return sample_of(network_of(topology_, member, device, solver));
  return sample_of(std::make_shared<VoxelNetwork>(member.problem, device, solver));
}

void Sampler::visit(const NdArray& table, Share rows, const std::string& activity,
                    const Visit& visitor, const Guess& guess) {
  const Index nodes = domain().count(Per::node);
  const cpu::CpuBackend& host = cpu::backend_of(device_.host());
  const bool large = !guess && nodes >= (device_.is_cuda() ? large_for_gpu : large_for_cpu);
  const Index workers = large ? 1 : std::min<Index>(host.threads(), rows.size());
  const Index each = divide_up(nodes_per_turn, nodes);
  std::vector<Members> members(workers, members_);
  const std::vector<Visit> visitors(workers, visitor);

  for (Index start = rows.first; start < rows.last; start += workers * each) {
    const auto report = [&] {
      if (options_.activity)
        options_.activity(fmt::format("{}: {} of {}", activity, with_commas(start - rows.first),
                                      with_commas(rows.size())));
    };
    report();
    SolverOptions solver = solver_;
    if (large) solver.progress = [&](const Progress& /*progress*/) { report(); };
    const Index count = std::min(workers * each, rows.last - start),
                block = divide_up(count, workers);
    cpu::in_blocks(host, count, block, [&](Index first, Index last) {
      for (Index row = start + first; row < start + last; ++row) {
        blaming(domain(), row_of(table, row), [&] {
          visitors[first / block](
              row, evaluate(members[first / block](row_of(table, row)),
                            large ? device_ : Device::cpu({1, host.vector_bytes()}), solver,
                            guess ? std::bind_front(guess, row)
                                  : std::function<Var(const FieldState&)>()));
        });
      }
    });
  }
}

// What is below the solver's tolerance is noise, which no network could learn.
void Sampler::read(const Sample& sample, std::span<double> entries) const {
  for (const Output& output : layout.outputs) {
    const NdArray field = sample.field(output.field);
    const double noise = options_.solver.tolerance * largest_in(field.values<double>());
    std::ranges::transform(field.values<double>(), entries.begin() + output.first,
                           [&](double value) { return std::abs(value) < noise ? 0 : value; });
  }
}

void Sampler::find_supports(const Sample& sample) {
  held_ = held_in(sample);
  const Problem& problem = members_.family().problem;
  for (const Output& output : layout.outputs) {
    if (output.per != Per::node) continue;
    const bool solid = output.field == Field::displacement;
    const HeldValues& held = (solid ? sample.response.solid : sample.response.heat)->held();
    const NdArray exact = sample.field(output.field);
    for (int fix = 0; fix < std::ssize(problem.fixes); ++fix) {
      for (const Slot& slot : slots_of(problem, Slot::Part::fix, fix)) {
        if (!slot.acts_on(solid)) continue;
        Support support{members_.formula_of(slot), {}};
        for (const Index node : held.nodes_of(slot)) {
          const Index n = node * output.components + slot.component();
          if (std::isnan(exact[n])) continue;
          support.entries.push_back(output.first + n);
          layout.mean[output.first + n] = exact[n];
        }
        if (!support.entries.empty()) layout.supports.push_back(std::move(support));
      }
    }
  }
}

void Sampler::entries(const NdArray& table, const std::string& activity, const NdArray& into,
                      const Take& take, const Guess& guess) {
  Stopwatch watch;
  const Sources& sources = members_.family().problem.sources;
  const auto visitor = [&, holder = Holder(layout)](Index row, const Sample& sample) mutable {
    std::vector<double> values(layout.entries());
    read(sample, values);
    if (!std::ranges::equal(values, layout.mean,
                            [](double a, double b) { return std::isnan(a) == std::isnan(b); }))
      throw InputError(sources("material"),
                       "the parameters change which cells are void or unsupported; keep those, and "
                       "change the shape by the map of a [mesh]");
    bool same = held_in(sample) == held_;
    const double slack = 2 * options_.solver.tolerance * largest_in(values);
    holder(domain().scalars(row_of(table, row)), [&](Index entry, double value) {
      same = same && std::abs(std::exchange(values[entry], value) - value) <= slack;
    });
    if (!same)
      throw InputError(sources("fix"),
                       "the parameters change which nodes are held; select the same ones in all "
                       "samples, such as a side");
    take(row, values);
  };
  const Index rows = table.shape()[0];
  const Share own = share_of(device_, rows);
  share_out(device_, ranks_of(device_),
            [&](Index /*rank*/) { visit(table, own, activity, visitor, guess); });
  gather_shares(device_.host(), rows, into.data(), into.bytes());
  if (guess) return;
  solves += rows;
  seconds += watch.lap();
}

NdArray Sampler::solved(const NdArray& table, const std::string& activity) {
  NdArray all({table.shape()[0], layout.entries()}, Type::float64);
  entries(table, activity, all, [&](Index row, std::span<double> own) {
    std::ranges::copy(own, row_of(all, row).begin());
  });
  return all;
}

}  // namespace fieldgrad::surrogate
