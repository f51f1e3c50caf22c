MODEL_PARTS = $(OUT)/obj/tests/unit/engine_model_test.o $(OUT)/libsupport.a $(OUT)/libstackctl.a
HISTORIES ?= 10000

.PHONY: histories broken-engines
histories: $(OUT)/unit/engine_model ## Run the engine's model test for longer, optimised (HISTORIES=N)
	MODEL_HISTORIES=$(HISTORIES) $<

broken-engines: $(MODEL_PARTS) ## Break the engine in several ways; the model test must notice each
	@python3 tools/break_engine.py $(OUT)/broken "$(COMPILE)" "$(LINK) $^ $(LIBRARIES) -lcmocka"
