add_python_tests(examples SLUICE_EXAMPLES=${PROJECT_BINARY_DIR}/examples)
set_tests_properties(examples.defaults PROPERTIES RESOURCE_LOCK port_7878)
