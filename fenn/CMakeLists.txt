target_sources(fieldgrad_core PRIVATE
  apparent.cpp
  coarse_solver.cpp
  effective_properties.cpp
  fields.cpp
  homogenize.cpp
  large_deformation.cpp
  multigrid.cpp
  particle_correction.cpp
  preflight.cpp
  solve.cpp
  solved_state.cpp
  supported_body.cpp
  voxel_system.cpp)
