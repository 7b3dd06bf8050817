foreach name, inside : {'edits': unskew_inside_dep, 'library': unskew_dep, 'message': proxy_dep}
  test(
    name,
    executable('test_' + name, 'test_@0@.c'.format(name), dependencies: inside, build_by_default: false),
    env: {'G_SLICE': 'always-malloc', 'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1'},
    protocol: 'tap',
    timeout: 300,
  )
endforeach
