target_sources(fieldgrad_core PRIVATE
  cone_filter.cpp
  density_map.cpp
  design_model.cpp
  optimize.cpp
  output.cpp
  updates.cpp
  voxel_structure.cpp)
