# C and C++ compilers, linkers and CMake.
checks: [cc|gcc|g++|clang|clang++|ninja|ctest|clang-tidy, cmake --build]
prepares: [cmake, meson setup, configure]
equivalents:
  - [cc, gcc, clang]
exits:
  gcc|g++|clang: {any: code}
errors:
  - pattern: '\.(h|hpp): no such file|\.(h|hpp)'' file not found'
    family: dependency
    kind: missing-module
    example: 'main.c:1:10: fatal error: yaml.h: No such file or directory'
  - pattern: cannot find -l\S+
    family: dependency
    example: '/usr/bin/ld: cannot find -lyaml: No such file or directory'
  - pattern: version .*glibc.* not found|cmake [\d.]+ or higher is required
    family: dependency
    kind: wrong-version
    example: './app: /lib/x86_64-linux-gnu/libc.so.6: version `GLIBC_2.38'' not found (required by ./app)'
  - pattern: pkg-config search path
    family: dependency
    example: Package yaml-0.1 was not found in the pkg-config search path.
  - pattern: \(find_package\):$|could not find a package configuration|could not find \S+ \(missing
    family: dependency
    example: 'Could NOT find OpenSSL (missing: OPENSSL_CRYPTO_LIBRARY OPENSSL_INCLUDE_DIR)'
  - pattern: does not appear to contain cmakelists
    family: path
    kind: wrong-folder
    example: 'CMake Error: The source directory "/srv" does not appear to contain CMakeLists.txt.'
  - pattern: addresssanitizer:|terminate called|stack smashing
    family: fatal
    example: terminate called after throwing an instance of 'std::out_of_range'
  - pattern: undefined reference to|undefined symbols for|multiple definition of
    family: code
    example: 'main.c:(.text+0x9): undefined reference to `total'''
