#include "job/learning/learner.hpp"

namespace fieldgrad {

void read_surrogate(const Entry& root, ProblemReader& /*reader*/, Job& /*job*/) {
  root["task"].refuse("is not built yet for this model");
}

}  // namespace fieldgrad
