target_sources(fieldgrad_core PRIVATE
  integrate.cpp
  neural_ode.cpp
  runge_kutta.cpp
  stencil.cpp
  step_control.cpp
  training.cpp
  trajectories.cpp
  worst_case.cpp)
