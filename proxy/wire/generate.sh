#!/bin/sh
# Usage: generate.sh THRIFT IDL OUT_FOLDER
# Generates the C code, and mends two leaks in it. Finalizers do not chain up, so every object would lose
# what GObject attached to it. And a binary field that comes twice is freed as if it were a string.
set -eu

"$1" --gen c_glib -out "$3" "$2"
sed -E -i \
    -e 's/THRIFT_UNUSED_VAR \(tobject\);/& G_OBJECT_CLASS (g_type_class_peek (THRIFT_TYPE_STRUCT))->finalize (object);/' \
    -e 's/g_free\((this_object->\w+)\);/_Generic (\1, GByteArray *: g_byte_array_unref, default: g_free) ((gpointer) \1);/' \
    "$3/hs2_hs2_types.c"
