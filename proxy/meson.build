libevent = dependency('libevent_core', version: '>= 2.1', include_type: 'system')
gio = dependency('gio-2.0', include_type: 'system')
json_glib = dependency('json-glib-1.0', include_type: 'system')
thrift_glib = dependency('thrift_c_glib', include_type: 'system')

hs2_generated = custom_target(
  'hs2',
  input: 'wire/hs2.thrift',
  output: ['hs2_hs2_types.c', 'hs2_hs2_types.h'],
  command: [find_program('wire/generate.sh'), find_program('thrift'), '@INPUT@', '@OUTDIR@'],
)

# A target of its own, because generated code does not meet our warning level.
libhs2 = static_library('hs2', hs2_generated, dependencies: thrift_glib, c_args: '-w')

proxy_uses = [unskew_dep, libevent, thrift_glib, json_glib]
libproxy = static_library(
  'proxy',
  hs2_generated[1],
  'wire/codec.c',
  'wire/dial.c',
  'wire/endpoint.c',
  'wire/handshake.c',
  'wire/hs2.c',
  'wire/link.c',
  'wire/link_calls.c',
  'wire/message.c',
  'wire/reader.c',
  'wire/scanner.c',
  'plan/hive.c',
  'plan/mapreduce.c',
  'plan/plan.c',
  'plan/spark.c',
  'plan/tez.c',
  'session/command.c',
  'session/compile_check.c',
  'session/description.c',
  'session/diagnosis.c',
  'session/diagnosis_table.c',
  'session/dispatch.c',
  'session/execute.c',
  'session/inquiry.c',
  'session/interview.c',
  'session/lookup.c',
  'session/lookup_column.c',
  'session/lookup_plan.c',
  'session/lookup_setting.c',
  'session/lookup_table.c',
  'session/lookup_variable.c',
  'session/operation_calls.c',
  'session/profile_file.c',
  'session/registry.c',
  'session/report.c',
  'session/settings.c',
  'session/shown_value.c',
  'session/side_query.c',
  'session/sql_text.c',
  'session/statement.c',
  'session/transcript.c',
  'client/connection.c',
  'client/jdbc_url.c',
  'client/login.c',
  'client/remote.c',
  'client/remote_facts.c',
  'server/config.c',
  'server/log.c',
  'server/server.c',
  link_with: libhs2,
  dependencies: proxy_uses,
)

proxy_dep = declare_dependency(
  link_with: libproxy,
  sources: hs2_generated[1],
  include_directories: include_directories('.'),
  dependencies: proxy_uses,
)

subdir('cli')
