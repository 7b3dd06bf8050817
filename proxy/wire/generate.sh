#!/bin/sh
# Usage: generate.sh THRIFT IDL OUT_FOLDER
# Thrift's generated finalizers do not chain up, so every object would leak what GObject attached to it.
set -eu

"$1" --gen c_glib -out "$3" "$2"
sed -i 's/THRIFT_UNUSED_VAR (tobject);/&\n  G_OBJECT_CLASS (g_type_class_peek (THRIFT_TYPE_STRUCT))->finalize (object);/' \
    "$3/hs2_hs2_types.c"
