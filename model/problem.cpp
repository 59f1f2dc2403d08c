#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

std::string Sources::operator()(const std::string& key) const {
  for (std::string holder = key;;) {
    if (const auto found = places.find(holder); found != places.end()) return found->second;
    if (holder.empty()) return key;
    const std::size_t cut = holder.find_last_of(".[");
    holder.erase(cut == std::string::npos ? 0 : cut);
  }
}

}  // namespace fieldgrad
