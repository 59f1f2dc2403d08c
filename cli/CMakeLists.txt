find_package(CLI11 2 REQUIRED GLOBAL)

add_library(fieldgrad_cli OBJECT
  classifier_tasks.cpp
  commands.cpp
  design_tasks.cpp
  fit_output.cpp
  launcher.cpp
  learning_tasks.cpp
  main.cpp
  material_tasks.cpp
  ode_prediction.cpp
  output_folder.cpp
  ranks.cpp
  separated_tasks.cpp
  session.cpp
  summary.cpp
  surrogate_prediction.cpp
  tables.cpp
  terminal.cpp
  wave_tasks.cpp
  workload.cpp)
target_link_libraries(fieldgrad_cli PRIVATE
  fieldgrad_options CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(fieldgrad_program)
target_link_libraries(fieldgrad_program PRIVATE fieldgrad_cli fieldgrad_job fieldgrad)
set_target_properties(fieldgrad_program PROPERTIES OUTPUT_NAME fieldgrad)
