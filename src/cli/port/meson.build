port_table = custom_target(
  'port-table',
  input: public_headers,
  output: 'port_table.inc',
  command: [generate, 'port-table', '@OUTPUT@', '@INPUT@'],
  depend_files: generator_modules,
)

port_sources = [port_table] + files(
  'add_includes.cpp',
  'calls.cpp',
  'changes.cpp',
  'declarations.cpp',
  'diff.cpp',
  'folders.cpp',
  'fortran.cpp',
  'list_sdk_uses.cpp',
  'names.cpp',
  'port.cpp',
  'port_fields.cpp',
  'port_includes.cpp',
  'port_names.cpp',
  'project.cpp',
  'source_file.cpp',
  'suffixes.cpp',
  'summary.cpp',
  'survey.cpp',
  'tokens.cpp',
)
