# Empty without HIP 6, which does its work.
hip7_stand_in = []

foreach hip : hip_rigs
  if hip['major'] == 6
    hip7_stand_in = shared_library(
      'amdhip64',
      'stand_in.c',
      c_args: '-DHIP6_LIBRARY="@0@"'.format(hip['env']['GPUABI_HIP_LIBRARY']),
      soversion: '7',
      dependencies: dl_dep,
      gnu_symbol_visibility: 'hidden',
    )
  endif
endforeach
