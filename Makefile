# `make help` lists the targets. This file builds; tools/make/ holds the rest.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif
MAKEFLAGS += --no-print-directory

# Sanitizers cannot share objects, so each variant has a folder of its own.
VARIANT ?= release
OUT := $(if $(filter release,$(VARIANT)),build,build/$(VARIANT))
HARDENING := -fPIE -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection
FLAGS_release := -O2 $(HARDENING) -fno-plt -ffunction-sections -fdata-sections
LINK_FLAGS_release := -pie -Wl,-z,pack-relative-relocs
FLAGS_asan := -Og -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS_tsan := -Og -g -fsanitize=thread
FLAGS_fuzz := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

PACKAGES := yaml-0.1 jansson libcurl libssl libcrypto sqlite3 expat libpcre2-8 zlib libmicrohttpd
# Callbacks share a signature, so unused parameters are normal.
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat-security -Wvla $(if $(CI),-Werror)
LANGUAGE := -std=gnu17 -D_GNU_SOURCE -I. -Isrc \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) igraph jemalloc 2>/dev/null))
# Shared, igraph loads BLAS and LAPACK at every start, and jemalloc the C++ library. The parts that we
# link from their archives do not.
ALLOCATOR_release := -l:libjemalloc_pic.a
LIBRARIES := -l:libigraph.a -l:libminizip.a -lstdc++ $(ALLOCATOR_$(VARIANT)) \
	$(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lm

COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(FLAGS_$(VARIANT)) -pthread $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(FLAGS_$(VARIANT)) $(LINK_FLAGS_$(VARIANT)) -pthread \
	-Wl,--as-needed,--gc-sections,-z,relro,-z,now,-z,noexecstack $(LDFLAGS)

MAIN := src/cli/main.c
SOURCES := $(filter-out $(MAIN),$(sort $(shell find base graph src -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(OUT)/obj/%.o)

.PHONY: all clean help libraries FORCE
all: $(OUT)/stackctl ## Build the optimised build/stackctl; installs nothing

libraries:
	@pkg-config --exists $(PACKAGES) igraph jemalloc minizip || \
		{ echo "Some libraries are missing; 'make deps' installs them." >&2; exit 1; }

$(OUT)/obj/%.o: %.c | libraries
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(COMPILE) -MMD -MP -c $< -o $@

# Changes only when a source file comes or goes, so that the archive forgets removed objects.
$(OUT)/sources: FORCE
	@mkdir -p $(@D)
	@echo $(SOURCES) | cmp -s - $@ || echo $(SOURCES) > $@

$(OUT)/libstackctl.a: $(OBJECTS) $(OUT)/sources
	@rm -f $@
	@$(AR) rcsT $@ $(OBJECTS)

$(OUT)/stackctl: $(OUT)/obj/$(MAIN:.c=.o) $(OUT)/libstackctl.a
	@echo "  LINK  $@"
	@$(LINK) $^ $(LIBRARIES) -o $@

clean: ## Remove everything that was built
	rm -rf build

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 16

include $(sort $(wildcard tools/make/*.mk))
-include $(shell find $(OUT)/obj -name '*.d' 2>/dev/null)
