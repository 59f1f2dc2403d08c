find_package(nlohmann_json 3 REQUIRED GLOBAL)
find_package(tomlplusplus 3 REQUIRED GLOBAL)

add_library(fieldgrad_job OBJECT
  design_json.cpp
  design_reader.cpp
  entry.cpp
  identification_reader.cpp
  job.cpp
  learning/material.cpp
  learning/material_query.cpp
  learning/ode.cpp
  learning/surrogate.cpp
  mesh_reader.cpp
  problem_reader.cpp
  result_json.cpp
  separated_json.cpp
  separated_reader.cpp
  survey_reader.cpp
  training_json.cpp
  training_reader.cpp)
target_link_libraries(fieldgrad_job PRIVATE
  fieldgrad_options nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
