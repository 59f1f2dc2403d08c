target_sources(fieldgrad_core PRIVATE
  field_kinds.cpp
  field_state.cpp
  folds.cpp
  inputs.cpp
  materials.cpp
  reactions.cpp
  response.cpp
  settings.cpp
  stress.cpp)
