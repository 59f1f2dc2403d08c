#include "model/free_motions.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <map>

#include "kernels/loops.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

// A free rotation is known only to rounding, so a load along it may seem to do a little work.
constexpr double rounding_share = 1e-3;

// A part's loads, and their work on each of its free motions.
struct Drive {
  double size = 0;
  Eigen::VectorXd work, gross_work;
};

[[noreturn]] void refuse_driven(const FreeMotions::Part& part, const Motion& motion, double work,
                                const Body& body, const Sources& sources) {
  const Geometry& geometry = body.geometry();
  const std::string subject = part.cells == body.solid_cells()
                                  ? "the body"
                                  : fmt::format("the part of {} at {}", counted(part.cells, "cell"),
                                                geometry.describe(geometry.position(part.origin)));
  if (body.components() == 1) {
    throw InputError(
        sources("load"),
        fmt::format("{} gains heat at a net rate of {:.6g} and nothing holds its temperature, "
                    "so there is no steady state; add a [[fix]] or convection",
                    subject, work));
  }
  const bool slides = motion.tail<3>().isZero(0);
  throw InputError(
      sources("load"),
      fmt::format(
          "{} is free to move under its loads: no support stops its {}, which a net {} of {:.6g} "
          "drives; add a [[fix]] that stops it, or balance the loads",
          subject, describe_motion(motion, body.components()), slides ? "force" : "moment",
          slides ? work : work * geometry.lattice().spacing[0] / motion.tail<3>().norm()));
}

}  // namespace

FreeMotions::FreeMotions(const Body& body, const Connectivity* connectivity,
                         const std::vector<bool>& kept, const Supports& supports)
    : components_(body.components()) {
  const Lattice& lattice = body.geometry().lattice();
  // Each part's origin is one of its supports, where levers are short and rounding least.
  std::map<int, std::pair<Site, Restraint>> held;
  for (int c = 0; c < components_; ++c) {
    for (const Prescribed& entry : supports[c]) {
      const Site node = site_of(lattice.nodes, entry.node);
      const int part = connectivity != nullptr ? connectivity->part_at(node) : 0;
      auto& [origin, restraint] = held.try_emplace(part, node, Restraint{}).first->second;
      restraint.forbid(probe(lever(lattice, origin, node), c));
    }
  }
  std::vector<int> place(kept.size(), -1);
  for (int part = 0; part < std::ssize(kept); ++part) {
    if (!kept[part]) continue;
    const auto& [origin, restraint] = held[part];
    const Motions motions = restraint.free_motions(components_);
    if (motions.cols() == 0) continue;
    place[part] = static_cast<int>(parts_.size());
    parts_.push_back(
        {part, connectivity != nullptr ? connectivity->cells_of_parts()[part] : body.solid_cells(),
         origin, motions});
  }
  if (parts_.empty()) return;

  const auto add_run = [&](int part, const Site& first, int length, const Site& /*periods*/) {
    if (place[part] < 0) return;
    const Eigen::Vector3d start = lever(lattice, parts_[place[part]].origin, first);
    runs_.push_back(
        {offset_of(lattice.nodes, first), length, place[part], {start[0], start[1], start[2]}});
    const double n = length;
    for (int c = 0; c < components_; ++c) {
      parts_[place[part]].inertia +=
          run_gram(runs_.back().start, c, n, n * (n - 1) / 2, n * (n - 1) * (2 * n - 1) / 6);
    }
  };
  if (connectivity != nullptr) {
    connectivity->for_each_node_run(false, add_run);
  } else {
    for (Index node = 0; node < lattice.nodes.count(); node += lattice.nodes.x) {
      add_run(0, site_of(lattice.nodes, node), lattice.nodes.x, {});
    }
  }
}

std::vector<Motion> FreeMotions::moments(const Device& device,
                                         const RunField<double>& field) const {
  const Array<double> of_runs(device, 6 * std::ssize(runs_));
  for_each(device, std::ssize(runs_), RunMoments<double>{field, of_runs.data()});
  const Array<double> local = of_runs.on(device.host());
  std::vector<Motion> totals(parts_.size(), Motion::Zero());
  for (Index run = 0; run < std::ssize(runs_); ++run)
    totals[runs_[run].part] += Motion(&local[6 * run]);
  return totals;
}

void FreeMotions::remove_from(const Device& device, const Array<double>& field) const {
  if (parts_.empty()) return;
  const Array<NodeRun> runs(device, runs_);
  const RunField<double> along_runs{runs.data(), field.data(), field.size() / components_,
                                    components_};
  const std::vector<Motion> totals = moments(device, along_runs);
  std::vector<double> amounts;
  for (std::size_t p = 0; p < parts_.size(); ++p) {
    const Motions& motions = parts_[p].motions;
    const Eigen::MatrixXd inertia = motions.transpose() * parts_[p].inertia * motions;
    const Motion amount = -motions * inertia.ldlt().solve(motions.transpose() * totals[p]);
    amounts.insert(amounts.end(), amount.begin(), amount.end());
  }
  const Array<double> motions(device, amounts);
  for_each(device, runs.size(), AddMotion<double>{along_runs, motions.data()});
}

int FreeMotions::settle(NodalLoads& loads, double all_loads, const Body& body,
                        const Sources& sources) const {
  if (parts_.empty() || loads.empty()) return 0;
  const Index volume = body.geometry().nodes().count();
  loads.make_dense(body.host(), components_ * volume);
  std::vector<Drive> drives;
  drives.reserve(parts_.size());
  for (const Part& part : parts_) {
    drives.push_back({0, Eigen::VectorXd::Zero(part.motions.cols()),
                      Eigen::VectorXd::Zero(part.motions.cols())});
  }
  for (const NodeRun& run : runs_) {
    Drive& drive = drives[run.part];
    for (int c = 0; c < components_; ++c) {
      for (int i = 0; i < run.length; ++i) {
        const double force = loads.dense[c * volume + run.first + i];
        if (force == 0) continue;
        const Motion pull = force * probe({run.start[0] + i, run.start[1], run.start[2]}, c);
        drive.size += std::abs(force);
        for (Index m = 0; m < drive.work.size(); ++m) {
          const auto motion = parts_[run.part].motions.col(m);
          drive.work[m] += pull.dot(motion);
          drive.gross_work[m] += pull.cwiseAbs().dot(motion.cwiseAbs()) +
                                 rounding_share * std::abs(force) * motion.norm();
        }
      }
    }
  }

  std::vector<bool> relieved(parts_.size());
  for (std::size_t p = 0; p < parts_.size(); ++p) {
    for (Index m = 0; m < drives[p].work.size(); ++m) {
      if (std::abs(drives[p].work[m]) <= driving_share * drives[p].gross_work[m]) continue;
      if (drives[p].size > fragment_share * all_loads || 2 * parts_[p].cells > body.solid_cells()) {
        refuse_driven(parts_[p], parts_[p].motions.col(m), drives[p].work[m], body, sources);
      }
      relieved[p] = true;
    }
  }
  for (const NodeRun& run : runs_) {
    for (int c = 0; c < components_ && relieved[run.part]; ++c)
      std::fill_n(&loads.dense[c * volume + run.first], run.length, 0.0);
  }
  return static_cast<int>(std::ranges::count(relieved, true));
}

std::vector<std::string> FreeMotions::describe() const {
  std::vector<std::string> names;
  if (parts_.empty()) return names;
  const Motions& motions = std::ranges::max_element(parts_, {}, &Part::cells)->motions;
  for (Index m = 0; m < motions.cols(); ++m)
    names.push_back(describe_motion(motions.col(m), components_));
  return names;
}

}  // namespace fieldgrad
