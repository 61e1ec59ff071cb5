# make.py does the work, since Windows has no make. For example: make train ARGS="--config strong"
PYTHON ?= python3

.PHONY: install train test lint
install train test lint:
	$(PYTHON) make.py $@ $(ARGS)
