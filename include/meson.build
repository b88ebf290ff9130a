public_include = include_directories('.')

topic_headers = files(
  'gpuabi/batches.h',
  'gpuabi/compilers.h',
  'gpuabi/contexts.h',
  'gpuabi/copies.h',
  'gpuabi/devices.h',
  'gpuabi/errors.h',
  'gpuabi/events.h',
  'gpuabi/fills.h',
  'gpuabi/graph_nodes.h',
  'gpuabi/graph_updates.h',
  'gpuabi/graphs.h',
  'gpuabi/info.h',
  'gpuabi/ipc.h',
  'gpuabi/kernels.h',
  'gpuabi/memory.h',
  'gpuabi/modules.h',
  'gpuabi/native.h',
  'gpuabi/overloads.h',
  'gpuabi/peers.h',
  'gpuabi/pointers.h',
  'gpuabi/pool_handles.h',
  'gpuabi/pools.h',
  'gpuabi/properties.h',
  'gpuabi/ranges.h',
  'gpuabi/ranks.h',
  'gpuabi/registry.h',
  'gpuabi/sources.h',
  'gpuabi/spellings.h',
  'gpuabi/stream_attributes.h',
  'gpuabi/streams.h',
  'gpuabi/types.h',
  'gpuabi/virtual_memory.h',
)
public_headers = files('gpuabi.h') + topic_headers

install_headers('gpuabi.h')
install_headers(topic_headers, subdir: 'gpuabi')

# A program may have its own dim3 or __host__, so gpuabi.h includes none of these. They declare no
# part of the API, and the generator does not read them.
install_subdir('gpuabi/language', install_dir: get_option('includedir') / 'gpuabi')
install_headers(
  'gpuabi/ported/cuda.h',
  'gpuabi/ported/cuda_runtime.h',
  'gpuabi/ported/cuda_runtime_api.h',
  'gpuabi/ported/driver_types.h',
  'gpuabi/ported/hip_runtime.h',
  'gpuabi/ported/hip_runtime_api.h',
  'gpuabi/ported/sdk.h',
  'gpuabi/ported/vector_types.h',
  subdir: 'gpuabi/ported',
)

# -B keeps Python's bytecode out of the source tree.
generate = [python, '-B', files('../tools/generate.py')]
generator_modules = files(
  '../tools/apigen/__init__.py',
  '../tools/apigen/checks.py',
  '../tools/apigen/contract.py',
  '../tools/apigen/error_texts.py',
  '../tools/apigen/fortran.py',
  '../tools/apigen/fortran_calls.py',
  '../tools/apigen/fortran_types.py',
  '../tools/apigen/man_pages.py',
  '../tools/apigen/model.py',
  '../tools/apigen/parser.py',
  '../tools/apigen/port_table.py',
  '../tools/apigen/sdk_forms.py',
  '../tools/apigen/sdk_headers.py',
  '../tools/apigen/sdk_names.py',
  '../tools/apigen/second_names.py',
  '../tools/apigen/vendor_errors.py',
  '../tools/apigen/vendor_gaps.py',
  '../tools/apigen/vendor_names.py',
  '../tools/apigen/vendor_sdk.py',
  '../tools/apigen/version_script.py',
  # second_names.py reads this.
  '../src/common/api/unported.hpp',
)

from_headers = {}
foreach name, output : {
  'version-script': 'gpuabi.map',
  'error-texts': 'error_texts.inc',
  'second-names': 'second_names.ld',
  'vendor-errors': 'vendor_errors.inc',
}
  from_headers += {
    name: custom_target(
      name,
      input: public_headers,
      output: output,
      command: [generate, name, '@OUTPUT@', '@INPUT@'],
      depend_files: generator_modules,
    ),
  }
endforeach
version_script = from_headers['version-script']
error_texts = from_headers['error-texts']
second_names = from_headers['second-names']
vendor_errors = from_headers['vendor-errors']

subdir('gpuabi/cc')
