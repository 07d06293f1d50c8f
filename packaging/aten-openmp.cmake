# ATen's kernels guard their writes with OpenMP's pragmas, so they get the compiler's flag on every
# backend. Where the compiler has no OpenMP, <ATen/Parallel.h> runs them on one thread.
# A function, so that the variables of FindOpenMP stay out of the user's project.
function(_parlane_add_openmp target)
  if(CMAKE_CXX_COMPILER_LOADED)
    find_package(OpenMP QUIET COMPONENTS CXX)
  endif()
  if(TARGET OpenMP::OpenMP_CXX)
    # An installed package looks again, since its user may have another compiler.
    set_property(TARGET ${target} APPEND PROPERTY
      INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:OpenMP::OpenMP_CXX>")
  endif()
endfunction()
