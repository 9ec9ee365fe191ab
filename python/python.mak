# SPDX-License-Identifier: LGPL-2.1-or-later
# The Python package, for PYTHONPATH=build/python. Included by the Makefile.

PYTHON_PACKAGE := $(addprefix build/,$(call sources,python/fovea/*.py python/fovea/py.typed))

.PHONY: python
all: python
python: $(PYTHON_PACKAGE) build/lib/libfovea.so | build/python/fovea/_prefix

$(PYTHON_PACKAGE): build/%: | $(SRC)/%
	$(Q)mkdir -p $(@D) && ln -sfr $(SRC)/$* $@

build/python/fovea/_prefix:
	$(Q)mkdir -p $(@D) && ln -sfn ../.. $@

# The module needs nothing else of the package, so a copy of it is a program.
build/bin/fovea-dask: $(SRC)/python/fovea/dask.py
	$(call STEP,COPY)
	$(Q)install $< $@
