#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Prints C source that holds the given model files. Usage: embed-models.sh [FILE.json...]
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
