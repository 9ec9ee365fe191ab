#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Prints C source that holds the given model files, and says where to get the other pinned ones.
# Usage: embed-models.sh [FILE.json...]
set -eu

echo '#include "metrics/vmaf/model.h"'
index=0
for file; do
    echo "static const unsigned char json${index}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '};'
    index=$((index + 1))
done

echo 'const BuiltinModel fovea_embedded_models[] = {'
index=0
for file; do
    echo "    { \"$(basename "$file" .json)\", json$index, sizeof(json$index) },"
    index=$((index + 1))
done
echo '    { NULL, NULL, 0 },'
echo '};'

tools=$(dirname "$0")
echo 'const MissingModel fovea_missing_models[] = {'
sed -n 's/^model \(.*\)\.json .*/\1/p' "$tools/pins" | while read -r name; do
    case " $* " in
    *"/$name.json "*) ;;
    *) echo "    { \"$name\", \"$("$tools/fetch.sh" url "$name.json")\" }," ;;
    esac
done
echo '    { NULL, NULL },'
echo '};'
