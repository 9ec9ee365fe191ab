# SPDX-License-Identifier: LGPL-2.1-or-later
"""Where the package's native files are."""

from pathlib import Path

# Links are not resolved, since in the build tree this file is a link to the source.
PREFIX = Path(__file__).absolute().with_name("_prefix")
COMMAND = PREFIX / "bin/fovea"
LIBRARY = PREFIX / "lib/libfovea.so.0"
