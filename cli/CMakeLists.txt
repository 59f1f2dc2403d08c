find_package(CLI11 2 REQUIRED GLOBAL)
find_package(nlohmann_json 3 REQUIRED GLOBAL)
find_package(tomlplusplus 3 REQUIRED)

# The benchmarks read problem files too.
add_library(fieldgrad_job OBJECT entry.cpp identification_reader.cpp job.cpp mesh_reader.cpp
  problem_reader.cpp survey_reader.cpp)
target_link_libraries(fieldgrad_job PRIVATE fieldgrad_options tomlplusplus::tomlplusplus)

add_library(fieldgrad_cli OBJECT
  commands.cpp
  fit_output.cpp
  main.cpp
  output_folder.cpp
  result_json.cpp
  session.cpp
  summary.cpp
  terminal.cpp
  wave_tasks.cpp)
target_link_libraries(fieldgrad_cli PRIVATE
  fieldgrad_options CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(fieldgrad_program)
target_link_libraries(fieldgrad_program PRIVATE fieldgrad_cli fieldgrad_job fieldgrad)
set_target_properties(fieldgrad_program PROPERTIES OUTPUT_NAME fieldgrad)
