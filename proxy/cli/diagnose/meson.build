cli_sources += files(
  'files.c',
  'gates.c',
  'html/card.c',
  'html/graph.c',
  'html/markup.c',
  'html/page.c',
  'json.c',
  'probes.c',
  'text/details.c',
  'text/progress.c',
  'text/table.c',
  'text/terminal.c',
  'text_columns.c',
  'words.c',
)

cli_sources += import('gnome').compile_resources('resources', 'html/resources.xml', source_dir: 'html')
