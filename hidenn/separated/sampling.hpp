// Turning a function of some quantities into a sum of products, by cross approximation.
#pragma once

#include <functional>

#include "hidenn/separated/quantity.hpp"

namespace fieldgrad::separated {

using Function = std::function<double(const Place&)>;

/// What all the separations of one problem have in common.
struct Accuracy {
  /// The relative error that each may have, and the greatest that any has had.
  double tolerance = 0, error = 0;
  std::vector<std::string> notes{};
  /// Called now and then. It may throw to stop the work.
  std::function<void()> activity = [] {};
};

/// Stations that the quantities cannot tell apart form one class. If there are few enough
/// combinations of classes, all are evaluated. Otherwise a search says where to look.
class Sampling {
 public:
  /// `subject` is what messages call the function, and `source` where it was stated.
  Sampling(const std::vector<const Quantity*>& quantities, const std::vector<Stations>& stations,
           std::string subject, std::string source, Accuracy& accuracy);

  /// Within the tolerance of `scale` at every sample, or else it throws InputError. A scale of zero
  /// stands for the function's mean size.
  Sum separate(const Function& function, double scale, Index most_terms) const;

  /// One product that is nowhere above a positive function, with its least value.
  std::pair<std::vector<VectorXd>, double> envelope(const Function& function) const;

 private:
  /// From classes to the first of their stations.
  Place station_of(const Place& classes) const;
  /// Calls `visit` with the classes of each sample.
  template <class Visit>
  void each_sample(const Visit& visit) const;
  std::optional<Sum> interpolate(const Function& of_classes, double threshold,
                                 Index most_terms) const;
  [[noreturn]] void refuse(const std::string& why) const;

  std::string subject_, source_;
  Accuracy& accuracy_;
  std::vector<std::vector<int>> class_of_, first_of_;
  std::vector<Index> counts_;
  /// In classes. The first is empty if all are evaluated; the second steers nothing.
  std::vector<Place> samples_, independent_;
};

}  // namespace fieldgrad::separated
